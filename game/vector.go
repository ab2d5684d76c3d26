package game

import (
	"math"

	"github.com/haunt/haunt/components"
)

// vector is a direction or an offset, in metres. Its products are converted explicitly, because
// Go would otherwise fuse them with the next addition on arm64 and round differently.
type vector struct{ x, y float32 }

func between(from, to components.Position) vector { return vector{to.X - from.X, to.Y - from.Y} }

func (v vector) plus(o vector) vector   { return vector{v.x + o.x, v.y + o.y} }
func (v vector) times(k float32) vector { return vector{float32(v.x * k), float32(v.y * k)} }
func (v vector) dot(o vector) float32   { return float32(v.x*o.x) + float32(v.y*o.y) }
func (v vector) length() float32        { return float32(math.Sqrt(float64(v.dot(v)))) }

// unit has length 1, or is zero if v is too short to have a direction.
func (v vector) unit() vector {
	if length := v.length(); length > 1.0/1024 {
		return vector{v.x / length, v.y / length}
	}
	return vector{}
}

// from returns the point that v leads to.
func (v vector) from(p components.Position) components.Position {
	return components.Position{X: p.X + v.x, Y: p.Y + v.y}
}
