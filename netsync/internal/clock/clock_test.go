package clock

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestOffsetIgnoresSpikesAndFollowsShifts(t *testing.T) {
	o := Offset{Window: 3}
	var got []float64
	for _, sample := range []float64{2, 1, 50, 1, 1, 50, 90, 50, 51, 50} {
		o.Add(sample)
		got = append(got, o.Value())
	}
	if want := []float64{2, 2, 2, 2, 1, 1, 1, 1, 1, 51}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTimelineEasesSmallErrorsAndJumpsLargeOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line, target := Timeline{Faster: 0.25, Slower: 0.05}, rapid.Float64Range(-snapBeyond+0.1, snapBeyond-0.1).Draw(t, "error")
		line.Advance(0, 0)
		for range 400 {
			before := line.Position
			target++
			if line.Advance(1, target) || line.Position-before < 0.9499 || line.Position-before > 1.2501 {
				t.Fatalf("it went from %v to %v", before, line.Position)
			}
		}
		if math.Abs(line.Position-target) > deadband+1e-9 {
			t.Fatalf("it is at %v, and the target at %v", line.Position, target)
		}
		if !line.Advance(1, -50) || line.Position != -50 {
			t.Fatalf("a far target left it at %v", line.Position)
		}
	})
}
