// Package js holds the browser client: ES modules with no dependencies and no
// build step. docs/browser.md describes their API.
package js

import "embed"

// Files are the client's modules, with the entry haunt.js at the root. A host
// serves them under /haunt/.
//
//go:embed *.js
var Files embed.FS
