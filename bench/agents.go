package main

import (
	"encoding/json"

	"goppi/internal/model/modeltest"
)

const claudeModel = "claude-sonnet-5-6"

// An agent is how to run one program for one prompt, and how to call its tools.
// In env and files, $URL stands for the server.
type agent struct {
	name     string
	program  string
	path     string // where the program was found
	protocol modeltest.Protocol
	model    string
	args     []string
	env      []string
	files    map[string]string // under the home folder
	shell    func(command string) modeltest.Call
	read     func(path string) modeltest.Call
}

type input map[string]any

func call(name string, in input) modeltest.Call {
	text, _ := json.Marshal(in) // it holds only plain data
	return modeltest.Call{Name: name, Input: string(text)}
}

func goppi() agent {
	return agent{
		name: "goppi", program: "goppi", protocol: modeltest.Messages, model: claudeModel,
		args:  []string{"-p", "go", "--model", claudeModel, "--permission-mode", "acceptEdits", "--allowedTools", "Bash"},
		env:   []string{"ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_API_KEY=dummy"},
		shell: func(command string) modeltest.Call { return call("Bash", input{"command": command}) },
		read:  func(path string) modeltest.Call { return call("Read", input{"file_path": path}) },
	}
}

func peers() []agent { return []agent{claudeCode(), codex(), pi(), crush()} }

func claudeCode() agent {
	a := goppi() // the same flags and tools
	a.name, a.program = "Claude Code", "claude"
	a.env = append(a.env, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	return a
}

func codex() agent {
	const model = "scripted"
	shell := func(command string) modeltest.Call { return call("exec_command", input{"cmd": command}) }
	return agent{
		name: "Codex", program: "codex", protocol: modeltest.Responses, model: model,
		args: []string{"exec", "--dangerously-bypass-approvals-and-sandbox", "go"},
		files: map[string]string{".codex/config.toml": `model = "` + model + `"
model_provider = "scripted"
# Both reach for the network, and Codex would wait for that at exit.
analytics.enabled = false
features.plugins = false
[model_providers.scripted]
name = "scripted"
base_url = "$URL/v1"
wire_api = "responses"
`},
		shell: shell,
		read:  func(path string) modeltest.Call { return shell("cat '" + path + "'") }, // it has no tool for reading
	}
}

func pi() agent {
	return agent{
		name: "pi", program: "pi", protocol: modeltest.Messages, model: claudeModel,
		args:  []string{"-p", "--model", "anthropic/" + claudeModel, "go"},
		env:   []string{"PI_OFFLINE=1", "ANTHROPIC_API_KEY=dummy"},
		files: map[string]string{".pi/agent/models.json": `{"providers": {"anthropic": {"baseUrl": "$URL"}}}`},
		shell: func(command string) modeltest.Call { return call("bash", input{"command": command, "timeout": nil}) },
		read: func(path string) modeltest.Call {
			return call("read", input{"path": path, "offset": nil, "limit": nil})
		},
	}
}

func crush() agent {
	return agent{
		name: "Crush", program: "crush", protocol: modeltest.Messages, model: claudeModel,
		args: []string{"run", "-q", "go"},
		env:  []string{"CRUSH_DISABLE_PROVIDER_AUTO_UPDATE=1", "CRUSH_DISABLE_METRICS=1"},
		files: map[string]string{".config/crush/crush.json": `{"providers": {"scripted": {
	"type": "anthropic", "base_url": "$URL", "api_key": "dummy",
	"models": [{"id": "` + claudeModel + `", "name": "scripted", "context_window": 1000000, "default_max_tokens": 64000}]
}}}`},
		shell: func(command string) modeltest.Call {
			return call("bash", input{"command": command, "description": "Echo"})
		},
		read: func(path string) modeltest.Call { return call("view", input{"file_path": path}) },
	}
}
