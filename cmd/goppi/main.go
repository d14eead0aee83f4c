// Command goppi is a coding agent that can be trusted with long work.
package main

import (
	"os"

	"goppi/internal/base/env"
	"goppi/internal/base/proc"
	"goppi/internal/front/cli"
	"goppi/internal/guard/sandbox"
	"goppi/internal/tool/file/pdftext"
)

func main() {
	sandbox.ServeIfChild()
	pdftext.ServeIfChild()
	proc.HideEnvironment()
	os.Exit(cli.Main(cli.Process{Args: os.Args[1:], Env: env.Parse(os.Environ()), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}))
}
