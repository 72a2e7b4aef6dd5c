// Package sheet keeps a spreadsheet from running what users wrote.
package sheet

import "regexp"

// formula matches where a spreadsheet could see one start. Some split cells at semicolons or tabs instead of commas.
var formula = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[=+\-@])`)

// Text returns a CSV cell with an apostrophe before anything that could be taken for a formula.
func Text(cell string) string { return formula.ReplaceAllString(cell, "$1'$2") }
