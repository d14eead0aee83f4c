// Package settings reads the settings files, merges them into one value, and
// saves changes to them. It also owns folder trust, since that decides which of
// a project's settings count.
package settings

import (
	"fmt"
	"strings"

	"goppi/internal/base/codec"
	"goppi/internal/model/provider"
)

// Settings holds the keys that goppi acts on. Others are left alone.
type Settings struct {
	Model          string          `json:"model"`
	FallbackModel  List            `json:"fallbackModel"`
	EffortLevel    string          `json:"effortLevel"`
	Thinking       *bool           `json:"alwaysThinkingEnabled"`
	PromptCacheTTL string          `json:"promptCacheTtl"`
	APIKeyHelper   string          `json:"apiKeyHelper"`
	OutputMaxChars int             `json:"bashOutputMaxChars"`
	Verbose        bool            `json:"verbose"`
	Env            map[string]Text `json:"env"`

	Permissions      Permissions `json:"permissions"`
	AutoMode         *AutoMode   `json:"autoMode"`
	DisableAutoMode  string      `json:"disableAutoMode"`
	AutoDuringPlan   *bool       `json:"useAutoModeDuringPlan"`
	ManagedRulesOnly bool        `json:"allowManagedPermissionRulesOnly"`
	Sandbox          Sandbox     `json:"sandbox"`

	// Hooks are read by their own package, from each layer.
	Hooks            codec.Raw `json:"hooks"`
	DisableAllHooks  bool      `json:"disableAllHooks"`
	ManagedHooksOnly bool      `json:"allowManagedHooksOnly"`
	HookURLs         []string  `json:"allowedHttpHookUrls"`
	HookEnvVars      []string  `json:"httpHookAllowedEnvVars"`

	ManagedInstructions string   `json:"claudeMd"`
	InstructionExcludes []string `json:"claudeMdExcludes"`

	AutoMemory        *bool  `json:"autoMemoryEnabled"`
	AutoMemoryDir     string `json:"autoMemoryDirectory"`
	AutoCompact       *bool  `json:"autoCompactEnabled"`
	AutoCompactWindow int    `json:"autoCompactWindow"`

	Goppi Goppi `json:"goppi"`
}

// Permissions is the key of that name.
type Permissions struct {
	Allow                 []string `json:"allow"`
	Ask                   []string `json:"ask"`
	Deny                  []string `json:"deny"`
	AdditionalDirectories []string `json:"additionalDirectories"`
	DefaultMode           string   `json:"defaultMode"`
	DisableBypass         string   `json:"disableBypassPermissionsMode"`
	DisableAutoMode       string   `json:"disableAutoMode"`
	BlockOutsideReads     bool     `json:"blockReadsOutsideWorkingDirectories"`
	BlockOutsideWrites    bool     `json:"blockWritesOutsideWorkingDirectories"`
}

// AutoMode is what the classifier is told, in prose.
type AutoMode struct {
	Environment      []string `json:"environment"`
	Allow            []string `json:"allow"`
	SoftDeny         []string `json:"soft_deny"`
	HardDeny         []string `json:"hard_deny"`
	ClassifyAllShell bool     `json:"classifyAllShell"`
}

// Sandbox is the key of that name.
type Sandbox struct {
	Enabled          *bool    `json:"enabled"`
	AutoAllow        *bool    `json:"autoAllowBashIfSandboxed"`
	AllowUnsandboxed *bool    `json:"allowUnsandboxedCommands"`
	ExcludedCommands []string `json:"excludedCommands"`
	Filesystem       struct {
		AllowWrite       []string `json:"allowWrite"`
		DenyWrite        []string `json:"denyWrite"`
		DenyRead         []string `json:"denyRead"`
		AllowRead        []string `json:"allowRead"`
		ManagedReadsOnly bool     `json:"allowManagedReadPathsOnly"`
	} `json:"filesystem"`
	Network struct {
		AllowedDomains      []string `json:"allowedDomains"`
		DeniedDomains       []string `json:"deniedDomains"`
		AllowUnixSockets    []string `json:"allowUnixSockets"`
		AllowAllUnixSockets bool     `json:"allowAllUnixSockets"`
		AllowLocalBinding   bool     `json:"allowLocalBinding"`
		ManagedDomainsOnly  bool     `json:"allowManagedDomainsOnly"`
	} `json:"network"`
	Credentials struct {
		Files   []Secret `json:"files"`
		EnvVars []Secret `json:"envVars"`
	} `json:"credentials"`
}

// A Secret is a file or a variable that commands in the sandbox must not see.
type Secret struct {
	Path string `json:"path"`
	Name string `json:"name"`
}

// Goppi holds the keys that Claude Code does not have.
type Goppi struct {
	provider.Catalogue `json:",embed"`
	// Model outranks the shared key, which Claude Code must understand too.
	Model      string `json:"model"`
	ResetAt    int    `json:"resetAt"` // percent of the window
	LastResort string `json:"lastResort"`

	Gate              *bool   `json:"gate"`
	Checks            []Check `json:"checks"`
	CheckTimeout      float64 `json:"checkTimeout"` // seconds
	CompareWithBefore *bool   `json:"compareWithBefore"`
	JudgeModel        string  `json:"judgeModel"`
	JudgeCanRead      bool    `json:"judgeCanRead"`
}

// A Check is a command for the gate, which may also be written as just that.
type Check struct {
	Command string  `json:"command"`
	NoWorse bool    `json:"noWorse"`
	Timeout float64 `json:"timeout"` // seconds
}

// UnmarshalJSON accepts both forms.
func (c *Check) UnmarshalJSON(data []byte) error {
	if codec.Raw(data).Kind() == '"' {
		return codec.Decode(data, &c.Command)
	}
	type plain Check
	return codec.Decode(data, (*plain)(c))
}

// A List is a list of names, which may also be written as one string with commas.
type List []string

// UnmarshalJSON accepts both forms.
func (l *List) UnmarshalJSON(data []byte) error {
	var joined string
	if codec.Decode(data, &joined) != nil {
		return codec.Decode(data, (*[]string)(l))
	}
	*l = strings.FieldsFunc(joined, func(r rune) bool { return r == ',' || r == ' ' })
	return nil
}

// Text is a string, which may also be written as a number or a boolean.
type Text string

// UnmarshalJSON accepts all three.
func (t *Text) UnmarshalJSON(data []byte) error {
	switch codec.Raw(data).Kind() {
	case '{', '[':
		return fmt.Errorf("%s is not text", data)
	case '"', 'n':
		return codec.Decode(data, (*string)(t))
	}
	*t = Text(data)
	return nil
}
