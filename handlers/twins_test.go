package handlers_test

import "testing"

func TestAHostsGPUsAreRegisteredOnce(t *testing.T) {
	session(t, "", func(s *server) {
		const box = `{"hostname": "box", "resources": {"gpus": 1}}`
		s.post("/v1/agents", "["+box+","+box+"]").fails(409, "conflict", "members 0 and 1", `"box"`)
		first := s.post("/v1/agents", box).created(`{"warnings": null}`).text("id")
		s.restart()
		s.unchanged(func() {
			s.post("/v1/agents", box).fails(409, "conflict", first, `"box"`)
			for _, host := range []string{"BOX", "box.", " box", "Box. "} {
				same := `{"hostname": "` + host + `", "resources": {"gpus": 1}}`
				s.post("/v1/agents", same).is(409).shows(first).shows(`"the agent `)
				s.post("/v1/agents", "["+`{"id": "x", "hostname": "box", "resources": {"gpus": 1}},`+same+"]").fails(409, "conflict", "members 0 and 1")
			}
		})
		s.post("/v1/agents", `{"hostname": "box-2", "resources": {"gpus": 1}}`).created(`{"warnings": null}`)
		plain := s.post("/v1/agents", `{"hostname": "box", "resources": {"cpus": 1}}`).created(`{"warnings": null}`).text("id")
		s.post("/v1/agents", `{"id": "second", "hostname": "box", "resources": {"gpus": 1}}`).is(201).shows("granted twice").shows(first)
		s.post("/v1/agents", `[{"id": "second", "hostname": "box", "resources": {"gpus": 1}}]`).is(200).shows("granted twice")
		s.patch("/v1/agents/"+plain, `{"resources": {"gpus": 1}}`).is(200).shows("granted twice")
		for _, id := range []string{first, plain, "second"} {
			s.delete("/v1/agents/" + id).is(204)
		}
		s.post("/v1/agents", box).is(201)
	})
}
