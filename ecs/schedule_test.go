package ecs_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/haunt/haunt/ecs"
)

func reads(s *ecs.Setup)  { ecs.Read[Health](s) }
func writes(s *ecs.Setup) { ecs.Write[Health](s) }

func TestStagesThenConstraintsThenNamesDecideTheOrder(t *testing.T) {
	systems := []*ecs.System{
		declaring("a", nil, ecs.In(ecs.Send)), declaring("b", nil, ecs.After("d", "left out")), declaring("c", nil),
		declaring("d", nil), declaring("e", nil, ecs.Before("c", "a")), declaring("f", nil, ecs.In(ecs.Input)),
	}
	systems = append(systems, systems[0]) // a repeat is harmless
	random := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		random.Shuffle(len(systems), func(i, j int) { systems[i], systems[j] = systems[j], systems[i] })
		s := schedule(t, newWorld(), systems...)
		var ran []ecs.Label
		s.Wrap(func(name ecs.Label, run func()) { ran = append(ran, name); run() })
		s.Step()
		wantPrinted(t, ran, "[f d b e c a]")
	}
}

func TestBadSchedulesSayHowToMendThem(t *testing.T) {
	pair := func(a, b func(*ecs.Setup)) []*ecs.System { return []*ecs.System{declaring("a", a), declaring("b", b)} }
	for _, c := range []struct {
		systems []*ecs.System
		is      error
		words   []string
	}{
		{pair(reads, writes), ecs.ErrAmbiguous, []string{`"b" writes component ecs_test.Health, which "a" reads`, `Give "b" ecs.After("a")`, `ecs.Commutes("a")`}},
		{pair(writes, writes), ecs.ErrAmbiguous, []string{`"a" and "b" both write component ecs_test.Health`}},
		{pair(func(s *ecs.Setup) { ecs.Emit[Hit](s) }, func(s *ecs.Setup) { ecs.Listen[Hit](s) }), ecs.ErrAmbiguous, []string{"event ecs_test.Hit"}},
		{pair(func(s *ecs.Setup) { ecs.WriteResource[Hit](s) }, func(s *ecs.Setup) { ecs.ReadResource[Hit](s) }), ecs.ErrAmbiguous, []string{"resource ecs_test.Hit"}},
		{pair(nil, func(s *ecs.Setup) { s.Exclusive() }), ecs.ErrAmbiguous, []string{`"b" takes the whole world`}},
		{
			[]*ecs.System{declaring("0", nil, ecs.After("a")), declaring("a", nil, ecs.After("b"), ecs.Before("c")), declaring("b", nil, ecs.After("c")), declaring("c", nil)},
			ecs.ErrCycle,
			[]string{`: "a" runs after "b" runs after "c" runs after "a"`, `Remove ecs.After("b") from "a"`, `ecs.Before("c") from "a"`},
		},
		{[]*ecs.System{declaring("a", nil, ecs.After("a"))}, ecs.ErrCycle, []string{`"a" runs after "a"`}},
		{[]*ecs.System{declaring("a", nil, ecs.After("b")), declaring("b", nil, ecs.In(ecs.React))}, ecs.ErrCycle, []string{`give "b" ecs.In(ecs.Update)`}},
		{[]*ecs.System{declaring("a", nil), declaring("a", nil)}, nil, []string{`two systems are named "a"`}},
		{[]*ecs.System{nil}, nil, []string{"nil"}},
		{[]*ecs.System{declaring("", nil)}, nil, []string{"needs a name"}},
		{pair(nil, func(s *ecs.Setup) { ecs.Read[int](s) }), nil, []string{`"b"`, "int cannot be a component"}},
	} {
		_, err := ecs.NewSchedule(newWorld(), c.systems...)
		if err == nil || c.is != nil && !errors.Is(err, c.is) {
			t.Fatalf("got %v, want %v with %q", err, c.is, c.words)
		}
		wantWords(t, err.Error(), c.words...)
	}
}

func TestOrderedOrCommutingSystemsAreNotAmbiguous(t *testing.T) {
	for _, option := range []ecs.Option{ecs.After("between"), ecs.Commutes("a"), ecs.In(ecs.React)} {
		schedule(t, newWorld(), declaring("a", writes), declaring("between", nil, ecs.After("a")), declaring("b", writes, option))
	}
	schedule(t, newWorld(), declaring("a", reads), declaring("b", reads))
}

func TestReorderRefusesBadOrders(t *testing.T) {
	s := schedule(t, newWorld(), declaring("a", nil), declaring("z", nil, ecs.In(ecs.Send)))
	for _, order := range [][]ecs.Label{{"a"}, {"a", "a"}, {"a", "x"}, {"z", "a"}} {
		if s.Reorder(order) == nil {
			t.Errorf("%v was accepted", order)
		}
	}
}

func TestRandomStreamsDependOnSeedNameAndTickAlone(t *testing.T) {
	draw := func(seed uint64, name ecs.Label, skipped uint64, ticks int) (last uint64) {
		w := ecs.NewWorld(ecs.Config{Seed: seed})
		w.SetTick(skipped)
		s := schedule(t, w, ecs.NewSystem(name, func(s *ecs.Setup) ecs.Run {
			random := s.Rand()
			return func(ecs.Tick) { last = random.Uint64() }
		}))
		for range ticks {
			s.Step()
		}
		return last
	}
	want := draw(1, "a", 0, 5)
	if draw(1, "a", 4, 1) != want {
		t.Error("a loaded world draws other numbers")
	}
	if slices.Contains([]uint64{draw(2, "a", 0, 5), draw(1, "b", 0, 5), draw(1, "a", 0, 6)}, want) {
		t.Error("the seed, the name or the tick is ignored")
	}
}

func TestRestartForgetsOnlyTheClosure(t *testing.T) {
	w := newWorld()
	s := schedule(t, w, ecs.NewSystem("count", func(s *ecs.Setup) ecs.Run {
		local, hits, hidden := ecs.Local[int](s), ecs.Emit[Hit](s), 0
		*local = 10
		return func(ecs.Tick) {
			*local++
			hidden++
			hits.Send(Hit{*local})
			hits.Send(Hit{hidden})
		}
	}))
	s.Step()
	if err := s.Restart("count"); err != nil {
		t.Fatal(err)
	}
	s.Step()
	wantPrinted(t, ecs.Events[Hit](w), "[{12} {1}]")
}

func TestDotQuotesNames(t *testing.T) {
	s := schedule(t, newWorld(), declaring(`say "hi"`, writes), declaring("b", writes, ecs.Commutes(`say "hi"`)),
		declaring("c", reads, ecs.After("b", `say "hi"`)), declaring("d", nil, ecs.In(ecs.Send)))
	wantPrinted(t, s.Dot(), `digraph schedule {
  compound=true;
  node [shape=box];
  subgraph cluster_Update {
    label="Update";
    "b" [label="b\l  writes component ecs_test.Health\l"];
    "say \"hi\"" [label="say \"hi\"\l  writes component ecs_test.Health\l"];
    "c" [label="c\l  reads component ecs_test.Health\l"];
  }
  subgraph cluster_Send {
    label="Send";
    "d" [label="d\l"];
  }
  "b" -> "say \"hi\"" [style=dashed, dir=none, constraint=false];
  "b" -> "c";
  "say \"hi\"" -> "c";
  "c" -> "d" [ltail=cluster_Update, lhead=cluster_Send, style=bold, minlen=2];
}
`)
}
