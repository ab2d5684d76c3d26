package persist

import (
	"encoding"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/haunt/haunt/ecs"
)

// binary is a type that encodes itself, such as time.Time.
type binary interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// shape is how a type is stored.
type shape struct {
	entity, binary bool
	fields         []reflect.StructField
}

// shapes caches the shape of each type that an encoder or a decoder has met.
type shapes map[reflect.Type]*shape

func (s shapes) of(typ reflect.Type) *shape {
	if known := s[typ]; known != nil {
		return known
	}
	found := &shape{entity: typ == reflect.TypeFor[ecs.Entity](), binary: encodesItself(typ)}
	if typ.Kind() == reflect.Struct {
		for field := range typ.Fields() {
			if field.Name != "_" && field.Tag.Get("save") != "-" {
				found.fields = append(found.fields, field)
			}
		}
	}
	s[typ] = found
	return found
}

// encodesItself is false for a struct that may only have inherited the methods from an embedded
// field, because they would leave out its other fields.
func encodesItself(typ reflect.Type) bool {
	if typ.Kind() != reflect.Struct || !reflect.PointerTo(typ).Implements(reflect.TypeFor[binary]()) {
		return false
	}
	for field := range typ.Fields() {
		if field.Anonymous {
			return false
		}
	}
	return true
}

// Check says why values of a type cannot be saved, or returns nil.
func Check(typ reflect.Type) error { return check(typ, typ.String(), shapes{}) }

func check(typ reflect.Type, path string, seen shapes) error {
	if seen[typ] != nil {
		return nil
	}
	shape := seen.of(typ)
	if shape.binary {
		return nil
	}
	switch typ.Kind() {
	case reflect.Struct:
		for _, field := range shape.fields {
			if err := check(field.Type, path+"."+field.Name, seen); err != nil {
				return err
			}
		}
	case reflect.Map:
		if err := check(typ.Key(), path, seen); err != nil {
			return err
		}
		return check(typ.Elem(), path, seen)
	case reflect.Array, reflect.Slice, reflect.Pointer:
		return check(typ.Elem(), path, seen)
	case reflect.Func, reflect.Chan, reflect.Interface, reflect.UnsafePointer, reflect.Uintptr, reflect.Complex64, reflect.Complex128:
		return fmt.Errorf("%s cannot be saved, because of its %v: change the type, or tag the field `save:\"-\"`", path, typ)
	}
	return nil
}

// flat reports whether copying a value copies all of it.
func flat(typ reflect.Type) bool {
	switch typ.Kind() {
	case reflect.Array:
		return flat(typ.Elem())
	case reflect.Struct:
		for field := range typ.Fields() {
			if !flat(field.Type) {
				return false
			}
		}
		return true
	default:
		return typ.Kind() <= reflect.Complex128 || typ.Kind() == reflect.String
	}
}

// fieldOf returns a field of an addressable struct, writable even if it is unexported, as the
// fields of a system's local state usually are.
func fieldOf(v reflect.Value, field *reflect.StructField) reflect.Value {
	f := v.Field(field.Index[0])
	if field.IsExported() {
		return f
	}
	return reflect.NewAt(field.Type, unsafe.Pointer(f.UnsafeAddr())).Elem()
}
