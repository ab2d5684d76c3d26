// Package clone copies values deeply, unexported fields included, for prediction.
package clone

import (
	"reflect"
	"unsafe"
)

// Into makes what dst points to a copy of what src points to that shares no slice, map or pointer
// with it. Functions, channels and fields tagged hash:"-", which are not state, stay shared.
func Into(dst, src any) {
	to := reflect.ValueOf(dst).Elem()
	to.Set(reflect.ValueOf(src).Elem())
	var c cloner
	c.detach(to)
}

// cloner remembers the pointers that it has followed, so that cycles end and sharing is kept.
type cloner struct{ seen map[visit]reflect.Value }

type visit struct {
	at  unsafe.Pointer
	typ reflect.Type
}

// detach replaces all that an addressable value refers to with copies.
func (c *cloner) detach(v reflect.Value) {
	if v.Kind() <= reflect.Complex128 || v.Kind() == reflect.String {
		return
	}
	if !v.CanSet() {
		v = reflect.NewAt(v.Type(), v.Addr().UnsafePointer()).Elem()
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.Kind() > reflect.Complex128 && v.Type().Field(i).Tag.Get("hash") != "-" {
				c.detach(field)
			}
		}
	case reflect.Array:
		c.detachElements(v)
	case reflect.Slice:
		if !v.IsNil() {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
			c.detachElements(v)
		}
	case reflect.Map:
		if !v.IsNil() {
			copied := reflect.MakeMapWithSize(v.Type(), v.Len())
			for key, value := range v.Seq2() {
				copied.SetMapIndex(key, c.copyOf(value).Elem())
			}
			v.Set(copied)
		}
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(c.follow(v))
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(c.copyOf(v.Elem()).Elem())
		}
	default:
	}
}

func (c *cloner) detachElements(v reflect.Value) {
	for i := 0; v.Type().Elem().Kind() > reflect.Complex128 && i < v.Len(); i++ {
		c.detach(v.Index(i))
	}
}

func (c *cloner) copyOf(v reflect.Value) reflect.Value {
	p := reflect.New(v.Type())
	p.Elem().Set(v)
	c.detach(p.Elem())
	return p
}

func (c *cloner) follow(pointer reflect.Value) reflect.Value {
	key := visit{pointer.UnsafePointer(), pointer.Type()}
	if copied, ok := c.seen[key]; ok {
		return copied
	}
	if c.seen == nil {
		c.seen = map[visit]reflect.Value{}
	}
	copied := reflect.New(pointer.Type().Elem())
	c.seen[key] = copied
	copied.Elem().Set(pointer.Elem())
	c.detach(copied.Elem())
	return copied
}
