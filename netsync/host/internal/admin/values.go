package admin

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/haunt/haunt/ecs"
)

// A value is cut short, since a component may hold a whole level, or point to itself.
const (
	longestText  = 600
	deepestValue = 6
	mostKeys     = 1000
)

var packagePath = regexp.MustCompile(`[\w./~-]*\.`)

// shortName is a type's name without packages, even in its type arguments.
func shortName(typ reflect.Type) string {
	if name := typ.Name(); name != "" && !strings.Contains(name, "[") {
		return name
	}
	return packagePath.ReplaceAllString(typ.String(), "")
}

type field struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// IsEntity says that Text is an entity's id.
	IsEntity bool `json:"isEntity"`
}

// isShown leaves out what the world's hash does. That may lead to memory of other goroutines.
func isShown(f reflect.StructField) bool { return f.Name != "_" && f.Tag.Get("hash") != "-" }

func fieldsOf(component reflect.Value) []field {
	fields := []field{}
	for f, value := range component.Fields() {
		if isShown(f) {
			fields = append(fields, field{f.Name, valueText(value), f.Type == reflect.TypeFor[ecs.Entity]() && !value.IsZero()})
		}
	}
	return fields
}

func valueText(v reflect.Value) string {
	var p printer
	if p.value(v, 0); p.Len() > longestText {
		return strings.ToValidUTF8(p.String()[:longestText], "") + "…"
	}
	return p.String()
}

type printer struct{ strings.Builder }

func (p *printer) value(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case depth > deepestValue:
		p.WriteString("…")
	case v.Type() == reflect.TypeFor[ecs.Entity]():
		p.WriteString(ecs.EntityFromBits(v.Field(1).Uint()<<32 | v.Field(0).Uint()).String()) // Interface refuses an unexported field
	case kind == reflect.String:
		p.WriteString(strconv.Quote(v.String()[:min(v.Len(), longestText)]))
	case kind <= reflect.Complex128 || kind == reflect.Struct && v.Type().PkgPath() == "time":
		_, _ = fmt.Fprint(p, v) // uses a String method, and survives its panic
	case kind == reflect.Struct:
		p.structure(v, depth)
	case kind == reflect.Array || kind == reflect.Slice:
		p.list(v.Len(), func(i int) { p.value(v.Index(i), depth+1) })
	case kind == reflect.Map:
		p.entries(v, depth)
	case v.IsNil():
		p.WriteString("nil")
	case kind == reflect.Pointer || kind == reflect.Interface:
		p.value(v.Elem(), depth+1)
	default:
		p.WriteString(kind.String())
	}
}

func (p *printer) structure(v reflect.Value, depth int) {
	separator := ""
	p.WriteString("{")
	for f, value := range v.Fields() {
		if isShown(f) && p.Len() <= longestText {
			p.WriteString(separator + f.Name + ": ")
			p.value(value, depth+1)
			separator = ", "
		}
	}
	p.WriteString("}")
}

func (p *printer) list(length int, element func(i int)) {
	if length > 8 {
		p.WriteString("(" + strconv.Itoa(length) + ") ")
	}
	p.WriteString("[")
	for i := 0; i < length && p.Len() <= longestText; i++ {
		if i > 0 {
			p.WriteString(", ")
		}
		element(i)
	}
	p.WriteString("]")
}

func (p *printer) entries(v reflect.Value, depth int) {
	if v.Len() > mostKeys {
		p.WriteString("a map of " + strconv.Itoa(v.Len()))
		return
	}
	type entry struct {
		key   string
		value reflect.Value
	}
	var entries []entry
	for key, value := range v.Seq2() {
		var text printer
		text.value(key, deepestValue-1)
		entries = append(entries, entry{text.String(), value})
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.key, b.key) })
	p.list(len(entries), func(i int) {
		p.WriteString(entries[i].key + ": ")
		p.value(entries[i].value, depth+1)
	})
}
