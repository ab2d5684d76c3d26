package store

import "errors"

// Open fails in WebAssembly, for which bbolt does not build.
func Open(string, Config) (*Store, error) {
	return nil, errors.New("store: WebAssembly has no file store")
}
