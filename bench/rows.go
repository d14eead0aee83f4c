package main

import "time"

// A row is a figure that is taken from the runs of a scenario.
type row struct {
	id       string // for -rows
	label    string
	scenario scenario
	measure  func(*trial) ([]float64, error)
	target   target
}

func rows() []row {
	return []row{
		{
			"start", "**Start**: one prompt and answer, launch to exit (ms)", greeting(),
			func(t *trial) ([]float64, error) { return []float64{milliseconds(t.launched, t.exited)}, nil },
			target{ratio: 1. / 5},
		},
		{
			"step", "**Step**: one shell `echo`, answer to next request (ms)", echoing(),
			func(t *trial) ([]float64, error) { return t.stepTimes(), nil },
			target{ratio: 1. / 3},
		},
		{
			"long", "**Long step**: one file read after 120 reads of 2.5 KB (ms)", reading(),
			func(t *trial) ([]float64, error) { return t.stepTimes()[earlyReads:], nil },
			target{ratio: 1. / 5},
		},
		{
			"stream", "**Stream**: 20,000 text deltas, first byte to exit (ms)", streaming(),
			func(t *trial) ([]float64, error) {
				return []float64{milliseconds(t.requests[0].FirstByte, t.exited)}, nil
			},
			target{ratio: 1. / 2},
		},
		{
			"memory", "**Memory**: peak of the main process after 150 reads (MB)", reading(),
			func(t *trial) ([]float64, error) {
				bytes, err := t.peakMemory(t.state)
				return []float64{float64(bytes) / 1e6}, err
			},
			target{ratio: 1. / 3},
		},
		{
			"prompt", "**Prompt**: the first request (KB)", greeting(),
			func(t *trial) ([]float64, error) { return []float64{float64(len(t.requests[0].Body)) / 1e3}, nil },
			target{limit: 12},
		},
	}
}

func milliseconds(from, to time.Time) float64 { return to.Sub(from).Seconds() * 1e3 }
