package match

import "regexp/syntax"

// A tracer follows the instructions of a program that consume no input.
type tracer struct {
	prog    *syntax.Prog
	visited []int // for each instruction, the last round that reached it
	round   int
}

func newTracer(prog *syntax.Prog) *tracer {
	return &tracer{prog: prog, visited: make([]int, len(prog.Inst))}
}

// closure returns the instructions that want a character next, and whether a
// match is complete, from the given instructions on and where the assertions in
// holding are true. It uses up from.
func (t *tracer) closure(from []uint32, holding syntax.EmptyOp) (waiting []uint32, matched bool) {
	t.round++
	for len(from) > 0 {
		pc := from[len(from)-1]
		from = from[:len(from)-1]
		if t.visited[pc] == t.round {
			continue
		}
		t.visited[pc] = t.round
		switch inst := &t.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			from = append(from, inst.Out, inst.Arg)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holding == 0 {
				from = append(from, inst.Out)
			}
		case syntax.InstNop, syntax.InstCapture:
			from = append(from, inst.Out)
		default:
			waiting = append(waiting, pc)
		}
	}
	return waiting, false
}

// unavoidable reports whether every match passes through the instruction at pc.
func (t *tracer) unavoidable(pc uint32) bool {
	t.round++
	t.visited[pc] = t.round
	for todo := []uint32{uint32(t.prog.Start)}; len(todo) > 0; todo = todo[1:] {
		if t.visited[todo[0]] == t.round {
			continue
		}
		t.visited[todo[0]] = t.round
		switch inst := &t.prog.Inst[todo[0]]; inst.Op {
		case syntax.InstMatch:
			return false
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		default:
			todo = append(todo, inst.Out)
		}
	}
	return true
}
