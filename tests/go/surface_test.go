package papi_test

import (
	"go/ast"
	"go/doc"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const bindingPath = "papigen/bindings/go/papi"

var positions = token.NewFileSet()

// compiled imports packages as the go command built them for the tree under test.
func compiled(t *testing.T) types.Importer {
	return importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) {
		if strings.HasPrefix(path, "papigen/tests/") {
			return nil, os.ErrNotExist
		}
		export := run(t, tree(), "go", "list", "-export", "-f={{.Export}}", path)
		return os.Open(strings.TrimSpace(export))
	})
}

func compiledBinding(t *testing.T) *types.Package {
	return must(compiled(t).Import(bindingPath))
}

func declaredIn(object types.Object) string {
	return filepath.Base(positions.Position(object.Pos()).Filename)
}

func parseAll(pattern string) (files []*ast.File) {
	for _, path := range must(filepath.Glob(pattern)) {
		files = append(files, must(parser.ParseFile(positions, path, nil, parser.ParseComments)))
	}
	return files
}

// publicFunctions lists the package's functions and methods, but for the String methods.
func publicFunctions(binding *types.Package) (functions []*types.Func) {
	for _, name := range binding.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		object := binding.Scope().Lookup(name)
		if function, isFunction := object.(*types.Func); isFunction {
			functions = append(functions, function)
		} else if named, isNamed := object.Type().(*types.Named); isNamed && named.Obj() == object {
			for i := 0; i < named.NumMethods(); i++ {
				if method := named.Method(i); method.Exported() && method.Name() != "String" {
					functions = append(functions, method)
				}
			}
		}
	}
	return functions
}

// droppedCall gives the call whose results a statement throws away, or nil.
func droppedCall(node ast.Node) ast.Expr {
	switch statement := node.(type) {
	case *ast.ExprStmt:
		return statement.X
	case *ast.DeferStmt:
		return statement.Call
	case *ast.GoStmt:
		return statement.Call
	case *ast.AssignStmt:
		for _, target := range statement.Lhs {
			if name, isName := target.(*ast.Ident); !isName || name.Name != "_" {
				return nil
			}
		}
		return statement.Rhs[0]
	}
	return nil
}

func hasNoResult(function *types.Func) bool {
	return function.Type().(*types.Signature).Results().Len() == 0
}

func TestEveryFunctionIsCalledAndItsResultUsed(t *testing.T) {
	files := parseAll("*_test.go")
	uses := map[*ast.Ident]types.Object{}
	config := types.Config{Importer: compiled(t), Error: func(error) {}}
	_, _ = config.Check("tests", positions, files, &types.Info{Uses: uses}) // go vet reports errors

	checked := map[token.Pos]bool{} // by declaration, which a generic method's instances share
	dropped := map[ast.Expr]bool{}
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			dropped[droppedCall(node)] = true
			if call, isCall := node.(*ast.CallExpr); isCall {
				if selector, isSelector := call.Fun.(*ast.SelectorExpr); isSelector {
					function, isFunction := uses[selector.Sel].(*types.Func)
					if isFunction && (!dropped[call] || hasNoResult(function)) {
						checked[function.Pos()] = true
					}
				}
			}
			return true
		})
	}

	functions := publicFunctions(must(config.Importer.Import(bindingPath)))
	expect(t, len(functions) > 100, len(functions))
	for _, function := range functions {
		if !checked[function.Pos()] {
			t.Error("no test uses the result of", function.FullName())
		}
	}
}

func TestEverythingPublicIsDocumented(t *testing.T) {
	files := parseAll(filepath.Join(tree(), "bindings/go/papi/*.go"))
	manual := must(doc.NewFromFiles(positions, files, bindingPath))
	contains(t, manual.Doc, "Package papi")
	functions := manual.Funcs
	for _, kind := range manual.Types {
		contains(t, kind.Doc, kind.Name)
		functions = append(append(functions, kind.Funcs...), kind.Methods...)
	}
	for _, function := range functions {
		expect(t, strings.HasPrefix(function.Doc, function.Name), function.Name, function.Doc)
	}
}
