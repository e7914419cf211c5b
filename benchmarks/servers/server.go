// Each request waits 50 ms. Those for /region do it inside a region.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"papigen/bindings/go/papi"
)

func main() {
	recorder, err := papi.NewRecorder("task-clock", "page-faults")
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/region" {
			time.Sleep(50 * time.Millisecond)
			return
		}
		region := recorder.Region("request")
		time.Sleep(50 * time.Millisecond)
		if region.End() != nil {
			reply.WriteHeader(http.StatusInternalServerError)
		}
	})))
}
