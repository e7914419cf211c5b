module papigen/benchmarks/go

go 1.19

require papigen v0.0.0

replace papigen => ../..
