package admin

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/haunt/haunt/ecs"
	"github.com/haunt/haunt/netsync"
)

// mostTerms bounds the time for which a search holds up a room.
const mostTerms = 8

// filter is a search for entities. All of its terms must hold.
type filter []term

type term struct {
	negated bool
	// A term is one of: an entity, the chosen peer's scope, or a component, perhaps with a test of a field.
	entity    *ecs.Entity
	scope     bool
	component string
	path      []string
	operator  byte
	text      string
	number    float64
	isNumber  bool
}

func parseFilter(text string) (f filter, err error) {
	for word := range strings.FieldsSeq(text) {
		var t term
		word, t.negated = strings.CutPrefix(strings.ToLower(word), "-")
		if id, ok := strings.CutPrefix(word, "#"); ok {
			word = "netghost.id=" + id
		} else if owner, ok := strings.CutPrefix(word, "owner:"); ok {
			word = "netghost.owner=" + owner
		}
		if e, ok := parseEntity(word); ok {
			t.entity = &e
		} else if t.scope = word == "in:scope"; !t.scope {
			if err := t.parseComponent(word); err != nil {
				return nil, err
			}
		}
		f = append(f, t)
	}
	if len(f) > mostTerms {
		return nil, badRequest("a filter has %d terms at most", mostTerms)
	}
	return f, nil
}

func (t *term) parseComponent(word string) error {
	at := strings.IndexAny(word, "=<>")
	if at < 0 {
		if t.component = word; strings.ContainsAny(word, ".:") {
			return badRequest("%q is not a term, such as Health, Health.Points<10, e12.0, #7, owner:3 or in:scope", word)
		}
		return nil
	}
	names := strings.Split(word[:at], ".")
	t.component, t.path, t.operator, t.text = names[0], names[1:], word[at], word[at+1:]
	number, err := strconv.ParseFloat(t.text, 64)
	if t.number, t.isNumber = number, err == nil; len(t.path) == 0 || t.operator != '=' && !t.isNumber {
		return badRequest("%q is not a test of a field, such as Health.Points<10 or Name.Text=ann", word)
	}
	return nil
}

func (f filter) search(s *netsync.Server, p *netsync.Peer) ([]ecs.Entity, error) {
	if p == nil && slices.ContainsFunc(f, func(t term) bool { return t.scope }) {
		return nil, badRequest("in:scope needs a chosen peer")
	}
	matches, seen := make([]ecs.Entity, 0, s.World().Len()), scopeOf(p)
	tests := make([]func(row int) bool, len(f))
	for entities, columns := range s.World().Columns() {
		for i := range f {
			var err error
			if tests[i], err = f[i].bind(seen, entities, columns); err != nil {
				return nil, err
			}
		}
	rows:
		for row, e := range entities {
			for i, test := range tests {
				if test(row) == f[i].negated {
					continue rows
				}
			}
			matches = append(matches, e)
		}
	}
	return matches, nil
}

// bind makes the term's test for entities that have the same components.
func (t *term) bind(seen scope, entities []ecs.Entity, columns []reflect.Value) (func(row int) bool, error) {
	switch {
	case t.entity != nil:
		return func(row int) bool { return entities[row] == *t.entity }, nil
	case t.scope:
		return func(row int) bool { return seen.has(entities[row]) }, nil
	}
	at := slices.IndexFunc(columns, func(column reflect.Value) bool {
		return strings.EqualFold(shortName(column.Type().Elem()), t.component)
	})
	if at < 0 || t.operator == 0 {
		return func(int) bool { return at >= 0 }, nil
	}
	column, typ := columns[at], columns[at].Type().Elem()
	var index []int
	for _, name := range t.path {
		var found reflect.StructField
		if typ.Kind() == reflect.Struct {
			found, _ = typ.FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, name) })
		}
		if found.Type == nil {
			return nil, badRequest("%s has no field %q", shortName(typ), name)
		}
		typ, index = found.Type, append(index, found.Index...)
	}
	return func(row int) bool {
		value, err := column.Index(row).FieldByIndexErr(index)
		return err == nil && t.holds(value)
	}, nil
}

func (t *term) holds(v reflect.Value) bool {
	var order int
	switch {
	case v.Kind() == reflect.String:
		return t.operator == '=' && strings.Contains(strings.ToLower(v.String()), t.text)
	case t.isNumber && v.CanInt():
		order = cmp.Compare(float64(v.Int()), t.number)
	case t.isNumber && v.CanUint():
		order = cmp.Compare(float64(v.Uint()), t.number)
	case t.isNumber && v.Kind() == reflect.Float32:
		order = cmp.Compare(float32(v.Float()), float32(t.number))
	case t.isNumber && v.CanFloat():
		order = cmp.Compare(v.Float(), t.number)
	default:
		return t.operator == '=' && strings.EqualFold(valueText(v), t.text)
	}
	return t.operator == "<=>"[order+1]
}
