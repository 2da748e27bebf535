// Package quickjson decodes the compact lines that noob writes, several times
// faster than encoding/json, and leaves every other input to that package.
package quickjson

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Unmarshal gives what json.Unmarshal would, errors included. The pointer must lead to a zero struct.
func Unmarshal(data []byte, pointer any) error {
	if target := reflect.ValueOf(pointer).Elem(); !fill(data, target) {
		target.SetZero()
		return json.Unmarshal(data, pointer)
	}
	return nil
}

var scanners = sync.Pool{New: func() any { return new(scanner) }}

func fill(data []byte, target reflect.Value) bool {
	s := scanners.Get().(*scanner)
	defer scanners.Put(s)
	s.rest, s.depth = data, 0
	ok := s.value(target) && len(bytes.TrimLeft(s.rest, " \t\r\n")) == 0
	s.rest = nil
	return ok
}

func (s *scanner) value(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.String:
		text, ok := s.text()
		v.SetString(string(text))
		return ok
	case reflect.Int, reflect.Int64:
		n, err := strconv.ParseInt(string(s.number()), 10, v.Type().Bits())
		v.SetInt(n)
		return err == nil
	case reflect.Float64:
		n, err := strconv.ParseFloat(string(s.number()), 64)
		v.SetFloat(n)
		return err == nil
	case reflect.Bool:
		v.SetBool(s.word("true"))
		return v.Bool() || s.word("false")
	case reflect.Struct:
		return s.object(v)
	case reflect.Pointer:
		if !v.IsNil() || s.word("null") { // a key that comes twice, and null, have rules of their own
			return false
		}
		v.Set(reflect.New(v.Type().Elem()))
		return s.value(v.Elem())
	case reflect.Slice:
		return v.IsNil() && s.slice(v)
	}
	return false
}

func (s *scanner) slice(v reflect.Value) bool {
	if from := s.rest; v.Type() == reflect.TypeFor[json.RawMessage]() {
		ok := s.skip()
		v.SetBytes(bytes.Clone(from[:len(from)-len(s.rest)]))
		return ok
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	return s.list('[', ']', func() bool {
		v.Grow(1)
		v.SetLen(v.Len() + 1)
		return s.value(v.Index(v.Len() - 1))
	})
}

func (s *scanner) object(v reflect.Value) bool {
	fields := fieldsOf(v.Type())
	return fields != nil && s.list('{', '}', func() bool {
		key, ok := s.key()
		for i := range fields {
			if fields[i].name == string(key) {
				return ok && s.value(v.FieldByIndex(fields[i].index))
			}
		}
		return ok && s.skip()
	})
}

type field struct {
	name  string // in lower case, since encoding/json takes a key in any
	index []int
}

var fieldsByType sync.Map

// fieldsOf returns nil for a struct that only encoding/json reads rightly.
func fieldsOf(t reflect.Type) []field {
	known, ok := fieldsByType.Load(t)
	if !ok {
		known, _ = fieldsByType.LoadOrStore(t, listFields(t))
	}
	return known.([]field)
}

func listFields(t reflect.Type) (fields []field) {
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		own := []field{{strings.ToLower(cmp.Or(name, f.Name)), nil}}
		switch {
		case tag == "-" || (!f.IsExported() && !f.Anonymous):
			continue
		case decodesItself(f.Type) || strings.Contains(options, "string"):
			return nil
		case f.Anonymous:
			if name != "" || f.Type.Kind() != reflect.Struct {
				return nil
			}
			if own = listFields(f.Type); own == nil {
				return nil
			}
		}
		for _, inner := range own {
			if slices.ContainsFunc(fields, func(other field) bool { return other.name == inner.name }) {
				return nil
			}
			fields = append(fields, field{inner.name, slices.Concat(f.Index, inner.index)})
		}
	}
	return fields
}

func decodesItself(t reflect.Type) bool {
	switch pointer := reflect.PointerTo(t); {
	case t == reflect.TypeFor[json.RawMessage]():
		return false
	case t == reflect.TypeFor[json.Number](), pointer.Implements(reflect.TypeFor[json.Unmarshaler]()), pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return true
	}
	return (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) && decodesItself(t.Elem())
}
