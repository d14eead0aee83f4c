// Package version says which goppi this is.
package version

// Number is goppi's version, in the form that readers of transcripts expect.
const Number = "0.1.0"
