package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/allot/allot/api"
	"github.com/allot/allot/client"
)

// autoscale runs each job of a CI queue on a runner of its own, as soon as the role ci has its turn.
// If the program dies, the leases run out and the machines are free again.
func autoscale(ctx context.Context, c *client.Client, jobs []string, runner func(context.Context, api.Task) error) error {
	if _, err := c.AddFramework(ctx, api.FrameworkSpec{ID: "ci", Name: "ci", Roles: []string{"ci"}, Mode: api.ModeTasks}); err != nil {
		return err
	}
	session := c.NewSession("ci", client.SessionOptions{})
	defer session.Close()
	ctx, stopAll := context.WithCancel(ctx)
	defer stopAll()
	for _, job := range jobs {
		spec := api.TaskSpec{Name: job, Resources: api.Resources{"cpus": "8", "mem": "16GiB"}, Lease: 60, TimeLimit: 3600}
		if _, err := session.Submit(ctx, api.Submission{TaskSpec: spec}); err != nil {
			return err
		}
	}
	run := func(job context.Context, task api.Task) {
		end := api.TaskPatch{State: api.TaskFinished}
		if runner(job, task) != nil {
			end.State = api.TaskFailed
		}
		if _, err := c.UpdateTask(ctx, "ci", task.ID, end); err != nil && ctx.Err() == nil {
			log.Printf("cannot report the end of %s: %v", task.Name, err)
		}
	}
	stops := map[string]context.CancelFunc{}
	for left := len(jobs); left > 0; {
		task, err := session.Next(ctx)
		if err != nil && client.Code(err) != api.CodeNotFound {
			return err
		}
		ended := err != nil || task.State.Ended()
		switch stop := stops[task.ID]; {
		case stop != nil && (ended || task.State == api.TaskKilling):
			stop()
		case stop == nil && !ended && task.State == api.TaskStaging:
			job, stop := context.WithCancel(ctx)
			stops[task.ID] = stop
			go run(job, task)
		}
		if ended {
			left--
		}
	}
	return nil
}

func Example_autoscaler() {
	url, stop := startAllot()
	defer stop()

	c, err := client.New(client.Config{URL: url})
	if err != nil {
		log.Fatal(err)
	}
	// The one machine has room for one runner at a time.
	if err := autoscale(context.Background(), c, []string{"lint", "test", "package"}, func(_ context.Context, task api.Task) error {
		fmt.Println(task.Name, "runs on", task.Hostname)
		return nil
	}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// lint runs on gpu-1
	// test runs on gpu-1
	// package runs on gpu-1
}
