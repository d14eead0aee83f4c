package testrun

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"goppi/internal/base/seeded"
)

func TestHollow(t *testing.T) {
	for command := range strings.Lines(`
		# a comment
		x 'open
		x || true
		x || echo no
		x || exit 0
		x || /bin/true
		x && echo ok || echo no
		x; true
		x; echo done
		x; echo $?
		x; exit 0
		x; cat log
		x; ls dist
		x; echo done; exit $?
		exit 0; x
		true || x
		x &
		x & wait
		x | tail
		x 2>&1 | tee log
		x | awk '{print $1}'
		go test ./... | grep ok
		go test; go vet
		go vet && go test | tail -5
		go vet && (go test || true)
		cd a && { x || true; }
		go test || cat log
		for p in a b; do go test $p; done
		! go test ./...
		! pytest
		if x; then echo ok; fi
		if x; then echo ok; else echo no; fi
		if go test; then go vet; fi
		set -e; set +e; x; echo done
		set -e; x && echo ok; echo done
		set -o pipefail; x | tee log || true
		set -o pipefail; sh -c 'x | tee log'
		echo $(x)
		export A=$(x)
		trap 'exit 0' EXIT; x
		echo ok
		true
		:
		printf ok
		exit 0
		pwd
		ls -la
		sleep 1
		cd a && echo ok
		sh -c 'x || true'
		bash -lc "x $A; true"
		eval 'x || true'
		(x; true)
		env A=1 timeout -k 1 5 true
		timeout 5 sh -c 'x | head'
		pytest() { true; }; pytest
		npx jest --passWithNoTests
		flake8 --exit-zero
		git status
		gofmt -l .`) {
		if Hollow(command) == "" {
			t.Errorf("accepted %q", strings.TrimSpace(command))
		}
	}
}

func TestHonest(t *testing.T) {
	for command := range strings.Lines(`a && b
		cd x && make test
		cd x; go test ./...
		go test && echo ok
		set -o pipefail; x | tee log
		set -euo pipefail; go test | tail; echo done
		set -e; a; b
		set -e; go test; go vet
		bash -eo pipefail -c 'go test | tail; echo ok'
		x || exit 1
		go test || exit 1; echo ok
		go test || exit; echo ok
		go test || { echo no; exit 1; }
		go test || (cat log; false)
		go test || go test
		go test; exit $?
		go test; rc=$?; rm -f tmp; exit $rc
		go test | tail; exit ${PIPESTATUS[0]}
		go test; [ $? -eq 0 ]
		rm -f a || true; go test
		server & go test
		if go test; then echo ok; else exit 1; fi
		if ! go test; then exit 1; fi
		if grep -q TODO f; then exit 1; fi
		grep -q TODO f && exit 1 || exit 0
		for p in a b; do go test $p || exit 1; done
		trap 'rm -f tmp' EXIT; go test
		test -f x
		[[ -f x ]]
		ls dist/app
		grep -q y f
		x | grep -q ok
		echo 1 | ./app
		! grep -r TODO src
		! gofmt -l . | grep .
		diff <(a) b
		test -z "$(gofmt -l .)"
		out=$(go test)
		git diff --exit-code
		command -v x
		timeout 60 go test ./...
		sh -c "$CHECK"
		f() { f; }; f
		false
		exit 1`) {
		if why := Hollow(command); why != "" {
			t.Errorf("refused %q: %s", strings.TrimSpace(command), why)
		}
	}
}

// Bash is the judge: a command around one run of the tests is accepted only if it fails with them.
func TestHollowAgreesWithBash(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		command := "pytest"
		for _, shape := range rapid.SliceOfN(rapid.SampledFrom([]string{
			"@ || true", "@ || exit 1", "@ && echo ok", "@; echo done", "@ | cat", "true && @", "( @ )", "{ @; }", "( @ ) || false",
			"if @; then echo ok; fi", "if @; then :; else exit 1; fi", "@; exit $?",
		}), 0, 4).Draw(r, "shapes") {
			command = strings.Replace(shape, "@", command, 1)
		}
		command = rapid.SampledFrom([]string{"", "set -e; ", "set -o pipefail; ", "set -eo pipefail; "}).Draw(r, "options") + command
		bash := exec.Command("bash", "-c", "pytest() { return 1; }; "+command)
		bash.Env = []string{"PATH=" + os.Getenv("PATH")}
		if why := Hollow(command); why == "" && bash.Run() == nil {
			r.Fatalf("accepted %s", command)
		}
	})
}
