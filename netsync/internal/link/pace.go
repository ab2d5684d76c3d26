package link

import (
	"time"

	"github.com/haunt/haunt/netsync/internal/wire"
)

const (
	startRate = 24 << 10
	floorRate = 2 << 10
	// queueLimit is the queueing delay that counts as congestion. Loss alone does not, because
	// on a wireless link it is mostly random, and sending less would not mend it.
	queueLimit = 40 * time.Millisecond
	// flightSlack is how much sending time may be unacknowledged beyond the base round trip.
	flightSlack = 100 * time.Millisecond
	// baseWindow is half of how long the least round trip is remembered, in case the route changes.
	baseWindow = 10 * time.Second
	unmeasured = time.Duration(1<<63 - 1)
)

// Pace measures the path and sets the budget. It stands in for the transport's congestion
// control, which is off because it stalls fresh state behind lost state.
type Pace struct {
	// RTT is the smoothed round trip, and Loss the recent fraction of datagrams lost.
	RTT  time.Duration
	Loss float64
	// Rate is the present budget in bytes a second.
	Rate float64

	ceiling  float64
	fixed    bool
	interval time.Duration
	credit   float64
	filledAt time.Duration
	inFlight int

	base      [2]time.Duration // the least round trip in this window and the last
	baseSince time.Duration
	round     round
	delivery  float64 // bytes a second that arrive, smoothed
	// congestedAt is the delivery rate when the queue last grew, or 0. Growth slows near it.
	congestedAt float64
	draining    time.Duration // the queueing delay at the last cut
}

// round gathers one round trip's evidence.
type round struct {
	since           time.Duration
	leastRTT        time.Duration
	delivered, lost int
	limited         bool
}

func newPace(config Config, now time.Duration) Pace {
	p := Pace{Rate: float64(config.Rate), ceiling: float64(config.Rate), fixed: config.FixedRate, interval: config.Interval,
		filledAt: now, base: [2]time.Duration{unmeasured, unmeasured}, baseSince: now, round: round{since: now, leastRTT: unmeasured}}
	if !p.fixed {
		p.Rate = min(p.Rate, startRate)
	}
	p.credit = p.burst()
	return p
}

// SetCeiling changes the most bytes to send in a second.
func (p *Pace) SetCeiling(rate int) {
	if p.ceiling = float64(rate); p.fixed || p.Rate > p.ceiling {
		p.Rate = p.ceiling
	}
}

// burst is the most credit that can be saved up.
func (p *Pace) burst() float64 {
	perTick := p.Rate * p.interval.Seconds()
	return max(float64(1.5*perTick), min(wire.MaxDatagram, float64(4*perTick)))
}

// Allowance is how many bytes may be sent now. A sender may overshoot by one record or
// fragment, which later allowances pay back.
func (p *Pace) Allowance(now time.Duration) int {
	p.credit = min(p.credit+float64(p.Rate*(now-p.filledAt).Seconds()), p.burst())
	p.filledAt = now
	if p.fixed {
		return int(p.credit)
	}
	base := min(p.base[0], p.base[1])
	if base == unmeasured {
		base = flightSlack
	}
	// Lost datagrams and lost acknowledgements stay in flight for longer without filling any queue.
	window := p.Rate * (base + flightSlack + 2*p.interval).Seconds() * (1 + p.Loss)
	return int(min(p.credit, max(window, 2*wire.MaxDatagram)-float64(p.inFlight)))
}

// Limited notes that there was more to send than the allowance.
func (p *Pace) Limited() { p.round.limited = true }

func (p *Pace) spend(size int) {
	p.inFlight += size
	p.credit = max(p.credit-float64(size), -2*wire.MaxDatagram)
}

func (p *Pace) measure(rtt, now time.Duration) {
	rtt = max(rtt, 0)
	if p.base == [2]time.Duration{unmeasured, unmeasured} {
		p.RTT = rtt
	}
	p.RTT += (rtt - p.RTT) / 8
	if now-p.baseSince > baseWindow {
		p.base, p.baseSince = [2]time.Duration{unmeasured, p.base[0]}, now
	}
	p.base[0], p.round.leastRTT = min(p.base[0], rtt), min(p.round.leastRTT, rtt)
}

func (p *Pace) settle(size int, delivered bool, now time.Duration) {
	p.inFlight -= size
	if p.Loss *= 63.0 / 64; delivered {
		p.round.delivered += size
	} else {
		p.round.lost += size
		p.Loss = float64(p.Loss) + 1.0/64
	}
	base := min(p.base[0], p.base[1])
	if !p.fixed && p.round.leastRTT != unmeasured && now-p.round.since >= max(base, 4*p.interval) {
		p.adapt(p.round.leastRTT-base, now-p.round.since)
		p.round = round{since: now, leastRTT: unmeasured}
	}
}

// adapt ends a round. The least delay in it ignores jitter, and rises only with a standing queue.
func (p *Pace) adapt(queueing, length time.Duration) {
	delivery := float64(p.round.delivered) / length.Seconds()
	p.delivery = (p.delivery + delivery) / 2
	switch {
	case queueing > queueLimit:
		// The queue shows a round late, so one that is shrinking needs no further cut.
		if p.draining == 0 || queueing >= p.draining {
			p.congestedAt = max(p.delivery, delivery)
			p.Rate = min(p.Rate, p.congestedAt) * max(0.5, 0.95-queueing.Seconds())
		}
		p.draining = queueing
	case p.Loss > 0.6 && p.round.lost > p.round.delivered && p.Rate > 4*p.delivery:
		// A policer drops without queueing. Only loss far above any random level is taken for one.
		p.congestedAt, p.Rate = p.delivery, p.Rate*0.8
	case !p.round.limited || queueing > queueLimit/2:
		p.draining = 0
	case p.congestedAt == 0 || p.Rate > 1.3*p.congestedAt:
		p.draining, p.Rate = 0, p.Rate*1.4
	default:
		p.draining, p.Rate = 0, p.Rate*1.06
	}
	p.Rate = min(max(p.Rate, floorRate), p.ceiling)
}
