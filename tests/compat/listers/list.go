// Prints each exported name of the given packages, with its type.
package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
)

func openExports(path string) (io.ReadCloser, error) {
	list := exec.Command("go", "list", "-export", "-f", "{{.Export}}", path)
	list.Stderr = os.Stderr
	file, err := list.Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
}

// spell leaves out the names of packages and parameters, which no caller depends on.
func spell(kind types.Type) string {
	if function, ok := kind.(*types.Signature); ok {
		return fmt.Sprint(spellAll(function.Params()), spellAll(function.Results()), " variadic: ", function.Variadic())
	}
	text := types.TypeString(kind, func(*types.Package) string { return "" })
	return strings.ReplaceAll(text, "interface{}", "any")
}

func spellAll(tuple *types.Tuple) (words []string) {
	for i := 0; i < tuple.Len(); i++ {
		words = append(words, spell(tuple.At(i).Type()))
	}
	return words
}

func show(owner string, object types.Object) {
	if object.Exported() {
		fmt.Printf("%s.%s\t%s\n", owner, object.Name(), spell(object.Type()))
	}
}

func showType(name string, kind types.Type) {
	fmt.Printf("%s\ttype\n", name)
	if record, ok := kind.Underlying().(*types.Struct); ok {
		for i := 0; i < record.NumFields(); i++ {
			show(name, record.Field(i))
		}
	}
	for _, receiver := range []types.Type{kind, types.NewPointer(kind)} {
		methods := types.NewMethodSet(receiver)
		for i := 0; i < methods.Len(); i++ {
			show(name, methods.At(i).Obj())
		}
	}
}

func main() {
	for _, folder := range os.Args[1:] {
		path, err := exec.Command("go", "list", folder).Output()
		if err != nil {
			log.Fatal(folder, ": ", err)
		}
		exports := importer.ForCompiler(token.NewFileSet(), "gc", openExports)
		pkg, err := exports.Import(strings.TrimSpace(string(path)))
		if err != nil {
			log.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			if _, isType := object.(*types.TypeName); isType && object.Exported() {
				showType(pkg.Name()+"."+name, object.Type())
			} else {
				show(pkg.Name(), object)
			}
		}
	}
}
