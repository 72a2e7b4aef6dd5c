package client_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"time"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// startAllot stands for a server that runs already, with one machine.
func startAllot() (url string, stop func()) {
	dir := must(os.MkdirTemp("", "allot"))
	handler, stopAllot := openAllot(dir, nil)
	server := httptest.NewServer(handler)
	c := must(client.New(client.Config{URL: server.URL}))
	must(c.AddAgents(context.Background(), api.AgentSpec{ID: "gpu-1", Resources: api.Resources{"cpus": "8", "mem": "64GiB", "gpus": "2"}}))
	return server.URL, func() {
		stopAllot()
		server.Close()
		check(os.RemoveAll(dir))
	}
}

func Example() {
	url, stop := startAllot()
	defer stop()
	ctx := context.Background()

	c, err := client.New(client.Config{URL: url, Token: os.Getenv("ALLOT_TOKEN")})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := c.AddFramework(ctx, api.FrameworkSpec{ID: "train", Name: "train", Roles: []string{"ml"}, Mode: api.ModeTasks}); err != nil {
		log.Fatal(err)
	}
	tasks, err := c.Submit(ctx, "train", api.Submission{TaskSpec: api.TaskSpec{Resources: api.Resources{"gpus": "2"}}}, time.Minute)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tasks[0].State, tasks[0].Hostname, tasks[0].GPUIndices)
	// Output: TASK_STAGING gpu-1 [0 1]
}

func ExampleCode() {
	url, stop := startAllot()
	defer stop()

	c, err := client.New(client.Config{URL: url})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := c.Agent(context.Background(), "gpu-9"); client.Code(err) == api.CodeNotFound {
		fmt.Println("no such machine")
	}
	// Output: no such machine
}
