package link

// queue is a ring that grows. Its elements are reused, with whatever they held.
type queue[T any] struct {
	ring          []T
	first, length int
}

func (q *queue[T]) at(i int) *T { return &q.ring[(q.first+i)&(len(q.ring)-1)] }

func (q *queue[T]) push() *T {
	if q.length == len(q.ring) {
		grown := make([]T, max(2*len(q.ring), 8))
		for i := range q.length {
			grown[i] = *q.at(i)
		}
		q.ring, q.first = grown, 0
	}
	q.length++
	return q.at(q.length - 1)
}

// pop returns the first element, which holds until the next push.
func (q *queue[T]) pop() *T {
	element := q.at(0)
	q.first, q.length = (q.first+1)&(len(q.ring)-1), q.length-1
	return element
}

// take is pop for elements that must not be kept alive.
func (q *queue[T]) take() T {
	var zero T
	at := q.pop()
	element := *at
	*at = zero
	return element
}
