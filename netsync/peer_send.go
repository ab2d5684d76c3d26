package netsync

import (
	"encoding/binary"
	"time"

	"github.com/haunt/haunt/netsync/internal/delta"
	"github.com/haunt/haunt/netsync/internal/link"
	"github.com/haunt/haunt/netsync/internal/replica"
	"github.com/haunt/haunt/netsync/internal/wire"
)

const (
	// quietAfter is how long a peer may acknowledge nothing before it gets only empty datagrams.
	quietAfter = 2 * time.Second
	// clockEvery is the number of ticks between clock reports, and clockUnits the parts of a tick in one.
	clockEvery = 3
	clockUnits = 16
)

// sending is a peer's state for building datagrams.
type sending struct {
	datagrams [][]byte
	ready     int
	fates     []fate // that the table has not been told
	// settledTick is the last tick whose datagrams all have a known fate.
	settledTick             uint64
	picked                  bool // this tick's baselines
	alone                   bool // no other has its place in the order of serving
	lastGhosts, lastRecords int
	// book is in the client's slot bookSlot. Another goes to the other slot.
	book                *delta.Book
	bookSlot            uint8
	bookOnItsWay        bool
	toldSynced          bool
	stateBytes, records uint64
}

// whenDone tracks a message with a function.
type whenDone func()

func (whenDone) CanShorten() bool { return false }
func (f whenDone) Done()          { f() }

func (p *Peer) queue(lane link.Lane, data []byte, prefix int, tracked link.Tracked) {
	p.link.Queue(lane, data, prefix, tracked, p.now)
}

func (p *Peer) queueParcel(lane link.Lane, data []byte, prefix int, tracked link.Tracked) {
	p.stateBytes += uint64(len(data))
	p.server.meter.countParcel(p, tracked)
	p.queue(lane, data, prefix, tracked)
}

func (p *Peer) allowance() int {
	allowance := p.link.Allowance(p.now)
	if p.now-p.ackedAt > quietAfter {
		return 0
	}
	return allowance
}

func (p *Peer) pickBaselines(limit uint64) (newer, older uint64) {
	p.settleTable()
	return p.table.Baselines(limit)
}

// survey finds the peer's scope and what changed in it. Like prepare, it touches nothing of another peer's.
func (p *Peer) survey(w *replica.Worker) {
	if !p.picked {
		p.pickBaselines(p.settledTick)
	}
	p.offerBook()
	p.table.Begin(w, &p.viewpoint)
	p.table.FetchViews(w)
}

// prepare builds the peer's datagrams for this tick, after survey.
func (p *Peer) prepare(w *replica.Worker) {
	t := p.table
	p.post(w)
	t.Reap()
	if !p.toldSynced && t.Synced() {
		p.toldSynced = true
		p.queue(link.Unordered, wire.AppendMessage(nil, wire.OpSynced), 0, nil)
	}
	// State and messages may each have half of the budget, and what the other leaves.
	allowance := p.allowance()
	w.Alone = p.alone
	pieces := t.Pack(w, p.book, allowance-min(p.link.Unsent(), allowance/2), p.queueParcel)
	p.records, p.lastRecords, p.lastGhosts = p.records+uint64(t.Records), t.Records, t.Len()
	p.assemble(pieces, allowance, p.server.world.Tick())
}

// offerBook sends the newest codebook to a peer that has use for it, and switches once it has arrived.
func (p *Peer) offerBook() {
	book := p.server.store.Learner.Book
	if p.bookOnItsWay || book.Encoded == nil || book == p.book || p.lastRecords == 0 {
		return
	}
	p.bookOnItsWay = true
	p.queue(link.Unordered, wire.AppendMessage(nil, wire.OpCodebook, []byte{1 - p.bookSlot}, book.Encoded), 0, whenDone(func() {
		p.book, p.bookSlot, p.bookOnItsWay = book, 1-p.bookSlot, false
	}))
}

// assemble makes a datagram for each piece, fills them up with messages, and adds more for
// messages while the allowance lasts. There is always one. tick is 0 outside replication.
func (p *Peer) assemble(pieces []replica.Piece, allowance int, tick uint64) {
	forMessages := allowance
	for _, piece := range pieces {
		forMessages -= len(piece.Records)
	}
	if allowance > 0 {
		forMessages = max(forMessages, 1) // state that overshot must not starve them
	}
	for i, last := 0, false; !last; i++ {
		datagram, note := p.begin(), link.Note{Tick: tick}
		if i < len(pieces) {
			piece := pieces[i]
			piece.Header.Book = p.bookSlot
			header, size := piece.Header.Bytes(), len(datagram)
			datagram = wire.AppendMessage(datagram, wire.OpSnapshot, header[:], piece.Records)
			note.From, note.To, p.stateBytes = piece.From, piece.To, p.stateBytes+uint64(len(datagram)-size)
		}
		var status link.Status
		if i == 0 && tick != 0 {
			status, datagram = link.First, p.appendClock(datagram, tick)
		}
		if size := len(datagram); p.link.Unsent() > 0 {
			if p.table != nil {
				p.table.Building(note)
			}
			datagram = p.link.Fill(datagram, forMessages, p.now)
			forMessages -= len(datagram) - size
		}
		last = i+1 >= len(pieces) && (p.link.Unsent() == 0 || forMessages <= 0)
		if last && tick != 0 {
			note.Last, status = true, status|p.table.Status()
		}
		if last && (p.link.Unsent() > 0 || tick != 0 && status&link.Complete == 0) {
			p.link.Limited()
		}
		p.finish(datagram, status, note)
	}
}

func (p *Peer) begin() []byte {
	if p.ready == len(p.datagrams) {
		p.datagrams = append(p.datagrams, make([]byte, 0, wire.MaxDatagram))
	}
	return p.link.Begin(p.datagrams[p.ready][:0], p.server.world.Tick(), p.now)
}

func (p *Peer) finish(datagram []byte, status link.Status, note link.Note) {
	p.link.Finish(datagram, status, note)
	p.datagrams[p.ready] = datagram
	p.ready++
}

// flush hands the finished datagrams to the transport.
func (p *Peer) flush() {
	ready := p.datagrams[:p.ready]
	p.ready = 0
	for _, datagram := range ready {
		p.config.Send(datagram)
	}
}

func goodbyeNote() link.Note { return link.Note{To: 1} }

func (p *Peer) sendGoodbye() {
	p.ready = 0 // a panic may have left a tick half made
	p.finish(appendGoodbye(p.begin(), p.reason), 0, goodbyeNote())
	p.flush()
}

// clockSample is the input message that was longest on its way since the last report.
type clockSample struct {
	taken bool
	// stamp is the client's time of sending in milliseconds, and arrival the server's time of arrival in ticks.
	stamp   uint16
	arrival float64
}

func (p *Peer) sampleClock(stamp uint16) {
	s, c := p.server, &p.clock
	arrival := float64(s.world.Tick()) + min(max(float64(p.now-s.now)/float64(s.Interval()), 0), 1)
	if later := float64(int16(stamp-c.stamp)) * float64(s.game.TickRate) / 1000; !c.taken || arrival-c.arrival > later {
		*c = clockSample{true, stamp, arrival}
	}
}

// appendClock tells the client when a message of its arrived, from which it sets its input timeline.
func (p *Peer) appendClock(datagram []byte, tick uint64) []byte {
	if !p.clock.taken || tick%clockEvery != 0 {
		return datagram
	}
	p.clock.taken = false
	body := binary.LittleEndian.AppendUint16(make([]byte, 0, 3), p.clock.stamp)
	return wire.AppendMessage(datagram, wire.OpClock, append(body, byte(min((float64(tick)-p.clock.arrival)*clockUnits, 255))))
}
