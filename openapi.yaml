openapi: 3.0.3
info:
  title: Allot
  version: 0.1.0
  description: |
    Allot shares a cluster's resources fairly between roles. An operator registers agents and sets quotas and
    weights. A framework then either answers offers or submits tasks for Allot to place.

    - **Bodies** are read as JSON whatever their `Content-Type`, so plain `curl -d` works. An empty body is `{}`,
      and a field that is `null` counts as left out, except in `PATCH /v1/config`. An unknown or repeated field is
      refused. A body has at most 32 MiB, and a list in it 100,000 members.
    - **Errors** are RFC 9457 problems with a stable `code`. A 4xx changes nothing. After a 503 the outcome is
      unknown: retry.
    - **Retries are safe** when you choose the ids. The same id with the same content returns 200 and the object
      as it now stands; with other content, 409.
    - **Lists** are in id order. Pass a page's `next` as `after` to get the following one. A call under `/v1`
      refuses query parameters that it does not know.
    - **Every GET** also answers HEAD. A request from a web page of another origin is refused.
    - **Replies** of 1 KiB or more are compressed for a client that accepts gzip, except event streams.
    - **Access** is open unless the server has `credentials`. Then every call but the health checks needs them.
      `read` may read all but the backup, and ask what-if. `framework` may also register frameworks within its
      `roles`, and `agent` agents, and each may act on those that it registered. `admin` may do everything.
    - **Commands** are submitted only by a principal with a `user`, and shown only to that principal and admins. They go
      only to a principal whose `agent` is the machine's id. That principal may act on that agent, and on no other.
    - **A team lead** is a principal that `manages` subtrees. It may also cancel and reprioritise their tasks, and
      set and remove quotas, weights and rules strictly below their tops. It cannot `force`.
security:
  - {}
  - basic: []
  - bearer: []
servers:
  - url: http://127.0.0.1:5050
tags:
  - {name: Agents, description: The machines whose resources are shared.}
  - {name: Roles, description: "Who resources are shared between: a tree of names such as `eng/ml`."}
  - {name: Frameworks, description: The clients that use resources.}
  - {name: Offers, description: Free resources proposed to a framework in `offers` mode.}
  - {name: Tasks, description: "Claims on resources, launched on an offer or submitted."}
  - {name: Reports, description: "What is used, and what a change would do."}
  - name: Mesos
    description: >-
      Mesos's operator endpoints, with its bodies and statuses. Errors are plain text, and unknown fields are ignored.
  - {name: Service, description: The server itself.}

paths:
  /v1/agents:
    post:
      tags: [Agents]
      operationId: addAgents
      summary: Register agents
      description: An array registers all its agents or none, and is answered with a list.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - {$ref: "#/components/schemas/NewAgent"}
                - {type: array, items: {$ref: "#/components/schemas/NewAgent"}}
            examples:
              one:
                value: {id: a1, resources: {cpus: 8, mem: 32GB, ports: "[31000-32000]"}, attributes: {rack: r1}}
              many:
                value: [{id: a1, resources: "cpus:8;mem:32768"}, {id: a2, resources: "cpus:6;cpus(eng):2"}]
      responses:
        "200":
          description: All were registered already.
          content:
            application/json:
              schema:
                oneOf:
                  - {$ref: "#/components/schemas/Agent"}
                  - {$ref: "#/components/schemas/AgentList"}
        "201":
          description: Registered.
          content:
            application/json:
              schema:
                oneOf:
                  - {$ref: "#/components/schemas/Agent"}
                  - {$ref: "#/components/schemas/AgentList"}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      tags: [Agents]
      operationId: listAgents
      summary: List agents
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AgentList"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/agents/{id}:
    parameters:
      - $ref: "#/components/parameters/AgentID"
    get:
      tags: [Agents]
      operationId: getAgent
      summary: Read an agent
      responses:
        "200": {$ref: "#/components/responses/AgentReply"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      tags: [Agents]
      operationId: patchAgent
      summary: Change an agent
      description: Any change rescinds the agent's offers. Shrinking it below what its tasks use is 409.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AgentPatch"}
            example: {disabled_gpus: [3], reason: ECC errors}
      responses:
        "200": {$ref: "#/components/responses/AgentReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      tags: [Agents]
      operationId: deleteAgent
      summary: Remove an agent
      description: Its offers are rescinded and its tasks become `TASK_LOST`.
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/agents/{id}/reserve:
    parameters:
      - $ref: "#/components/parameters/AgentID"
    post:
      tags: [Agents]
      operationId: reserve
      summary: Reserve resources to a role
      description: Only that role and those under it are then granted them. Offers are rescinded as needed.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Reservation"}
            example: {role: eng, resources: {cpus: 2}}
      responses:
        "200": {$ref: "#/components/responses/AgentReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/agents/{id}/unreserve:
    parameters:
      - $ref: "#/components/parameters/AgentID"
    post:
      tags: [Agents]
      operationId: unreserve
      summary: Return reserved resources to common use
      description: Offers are rescinded as needed. What tasks use cannot be unreserved.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Reservation"}
            example: {role: eng, resources: {cpus: 2}}
      responses:
        "200": {$ref: "#/components/responses/AgentReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/agents/{id}/heartbeat:
    parameters:
      - $ref: "#/components/parameters/AgentID"
    post:
      tags: [Agents]
      operationId: agentHeartbeat
      summary: Say that an agent is alive
      description: >-
        Needed only with `heartbeat_timeout_seconds`. It restores an unreachable agent and its tasks as they were.
      responses:
        "200": {$ref: "#/components/responses/AgentReply"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/agents/{id}/work:
    parameters:
      - $ref: "#/components/parameters/AgentID"
    post:
      tags: [Agents]
      operationId: exchangeWork
      summary: Report on an agent's commands, and get those that are placed there
      description: >-
        This is the call of `allot agent`, and counts as a heartbeat. Only the machine's own principal may make it. With
        `wait`, the reply is held while its `version` would be the one that was `seen` and no log is asked for.
        Reports on attempts that are not placed there are passed over.
      parameters:
        - $ref: "#/components/parameters/Wait"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/WorkReport"}
      responses:
        "200":
          description: All the commands that are placed on the agent.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Work"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/agents/{id}/log-reads/{read}:
    parameters:
      - $ref: "#/components/parameters/AgentID"
      - {name: read, in: path, required: true, schema: {type: string}}
    post:
      tags: [Agents]
      operationId: answerLogRead
      summary: Send the part of a log that was asked for
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LogPart"}
      responses:
        "200":
          description: It has been passed on.
          content:
            application/json:
              schema: {type: object, additionalProperties: false}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/agents/{id}/maintenance:
    parameters:
      - $ref: "#/components/parameters/AgentID"
    put:
      tags: [Agents]
      operationId: putMaintenance
      summary: Set a maintenance window
      description: >-
        It replaces any other. Frameworks with tasks there get inverse offers at once, and offers show the window.
        Inside it the agent takes no new grants. It never ends a task, and goes away when it is over.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewWindow"}
            example: {start: "2030-01-31T22:00:00Z", duration_seconds: 3600, reason: new power supply}
      responses:
        "200": {$ref: "#/components/responses/AgentReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      tags: [Agents]
      operationId: deleteMaintenance
      summary: Remove the maintenance window
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/quotas:
    post:
      tags: [Roles]
      operationId: setQuotas
      summary: Set quotas
      description: >-
        An array sets all its quotas or none, and is answered with a list. Offers that stand in the way are
        rescinded. The guarantees of a role's children may not add up to more than its own. Those that a
        team lead raises must fit within its top's own, which is zero if unset; otherwise the call is 403.
      parameters:
        - $ref: "#/components/parameters/Force"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - {$ref: "#/components/schemas/NewQuota"}
                - {type: array, items: {$ref: "#/components/schemas/NewQuota"}}
            example: {role: eng, guarantees: {cpus: 40}, limits: {cpus: 50, mem: 1TB}}
      responses:
        "200":
          description: The quotas as they now stand.
          content:
            application/json:
              schema:
                oneOf:
                  - {$ref: "#/components/schemas/Quota"}
                  - {$ref: "#/components/schemas/QuotaList"}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      tags: [Roles]
      operationId: listQuotas
      summary: List quotas
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/QuotaList"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/quotas/{role}:
    parameters:
      - $ref: "#/components/parameters/RoleInPath"
    get:
      tags: [Roles]
      operationId: getQuota
      summary: Read a quota
      responses:
        "200":
          description: The quota.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Quota"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      tags: [Roles]
      operationId: deleteQuota
      summary: Remove a quota
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/weights:
    post:
      tags: [Roles]
      operationId: setWeights
      summary: Set weights
      description: >-
        An array sets all its weights or none, and is answered with a list. If one of the roles has a
        framework, every open offer is rescinded.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - {$ref: "#/components/schemas/Weight"}
                - {type: array, items: {$ref: "#/components/schemas/Weight"}}
            example: {role: eng, weight: 2}
      responses:
        "200":
          description: The weights that were set.
          content:
            application/json:
              schema:
                oneOf:
                  - {$ref: "#/components/schemas/Weight"}
                  - {$ref: "#/components/schemas/WeightList"}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      tags: [Roles]
      operationId: listWeights
      summary: List the weights that are set
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/WeightList"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/weights/{role}:
    parameters:
      - $ref: "#/components/parameters/RoleInPath"
    get:
      tags: [Roles]
      operationId: getWeight
      summary: Read a weight that is set
      responses:
        "200":
          description: The weight.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Weight"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      tags: [Roles]
      operationId: deleteWeight
      summary: Return a role to the weight 1
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/rules:
    post:
      tags: [Roles]
      operationId: setRules
      summary: Set house rules
      description: >-
        An array sets all its rules or none, and is answered with a list. Tasks that are there already stay as
        they are.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - {$ref: "#/components/schemas/NewRules"}
                - {type: array, items: {$ref: "#/components/schemas/NewRules"}}
            example: {role: eng, max_time_limit_seconds: 86400, limits_per_user: {gpus: 8}}
      responses:
        "200":
          description: The rules as they now stand.
          content:
            application/json:
              schema:
                oneOf:
                  - {$ref: "#/components/schemas/Rules"}
                  - {$ref: "#/components/schemas/RulesList"}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      tags: [Roles]
      operationId: listRules
      summary: List house rules
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RulesList"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/rules/{role}:
    parameters:
      - $ref: "#/components/parameters/RoleInPath"
    get:
      tags: [Roles]
      operationId: getRules
      summary: Read a role's own rules
      responses:
        "200":
          description: The rules.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Rules"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      tags: [Roles]
      operationId: deleteRules
      summary: Remove a role's own rules
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/roles:
    get:
      tags: [Roles]
      operationId: listRoles
      summary: List roles
      description: A role exists while it, or one under it, has a framework, a task, a quota, a weight, rules or a reservation.
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RoleList"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/roles/{role}:
    parameters:
      - $ref: "#/components/parameters/RoleInPath"
    get:
      tags: [Roles]
      operationId: getRole
      summary: Read a role
      responses:
        "200":
          description: The role.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Role"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      tags: [Roles]
      operationId: updateRole
      summary: Change a role's quota and weight together
      description: >-
        It makes all of the change or none. With `if_version` it is 409, with that field in `errors`, unless the role
        still has that version.
      parameters:
        - $ref: "#/components/parameters/Force"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RolePatch"}
            example: {limits: {gpus: 12}, weight: 2}
      responses:
        "200":
          description: The quota and weight as they now stand.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RoleSettings"}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/shares:
    get:
      tags: [Reports]
      operationId: getShares
      summary: Compare what each role has with what it is due
      description: >-
        The tasks are placed afresh on a copy of the cluster, and callers share the result. If that takes over 30
        seconds, the call is 503.
      parameters:
        - name: role
          in: query
          description: Only this role and those under it.
          schema: {$ref: "#/components/schemas/RoleName"}
        - $ref: "#/components/parameters/Offset"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The roles.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Shares"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks:
    post:
      tags: [Frameworks]
      operationId: addFramework
      summary: Register a framework
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewFramework"}
            example: {id: train, name: Training, roles: [eng/ml], mode: tasks}
      responses:
        "200": {$ref: "#/components/responses/FrameworkReply"}
        "201": {$ref: "#/components/responses/FrameworkReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      tags: [Frameworks]
      operationId: listFrameworks
      summary: List frameworks
      parameters:
        - name: completed
          in: query
          description: List the kept history of deleted frameworks instead.
          schema: {type: boolean, default: false}
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FrameworkList"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    get:
      tags: [Frameworks]
      operationId: getFramework
      summary: Read a framework
      responses:
        "200": {$ref: "#/components/responses/FrameworkReply"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      tags: [Frameworks]
      operationId: patchFramework
      summary: Change a framework
      description: >-
        Deactivating it, or changing its user, mode, capabilities or constraints, rescinds all its offers. Dropping
        a role rescinds those for that role. It cannot leave a role, or the mode `tasks`, while tasks wait there.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/FrameworkPatch"}
            example: {roles: [eng/ml, eng/web]}
      responses:
        "200": {$ref: "#/components/responses/FrameworkReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      tags: [Frameworks]
      operationId: deleteFramework
      summary: Remove a framework
      description: Its tasks become `TASK_KILLED`. The id may be registered again, which replaces its history.
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/suppress:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    post:
      tags: [Offers]
      operationId: suppress
      summary: Stop new offers
      description: Open offers stay.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RoleSelection"}
            example: {roles: [eng/ml]}
      responses:
        "200": {$ref: "#/components/responses/FrameworkReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/revive:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    post:
      tags: [Offers]
      operationId: revive
      summary: Resume offers
      description: Undoes `suppress`, and forgets what the framework has declined in those roles.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RoleSelection"}
            example: {roles: [eng/ml]}
      responses:
        "200": {$ref: "#/components/responses/FrameworkReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/offers:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    get:
      tags: [Offers]
      operationId: listOffers
      summary: List open offers
      description: Oldest first. With `wait`, the reply is held until there is an offer to list.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - name: after
          in: query
          description: Only offers newer than this one, which may be gone by now.
          schema: {type: string}
        - name: limit
          in: query
          description: The size of a page. Without it, every open offer is listed.
          schema: {type: integer, minimum: 1, maximum: 10000}
      responses:
        "200":
          description: The offers.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OfferList"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/accept:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    post:
      tags: [Offers]
      operationId: accept
      summary: Launch tasks on offers
      description: >-
        What the tasks leave is declined. An offer that is no longer open is 409 `offer_gone`, unless this very
        accept has already succeeded. A task whose time limit and grace reach into the agent's maintenance window
        is 400.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Accept"}
            example: {offer_ids: [o-00000000001-0000000002a], tasks: [{id: web-1, resources: {cpus: 1, mem: 512, ports: 1}}]}
      responses:
        "200": {$ref: "#/components/responses/TasksReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/decline:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    post:
      tags: [Offers]
      operationId: decline
      summary: Decline offers
      description: Offers that are already gone are skipped.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Decline"}
            example: {offer_ids: [o-00000000001-0000000002a], refuse_seconds: 60}
      responses:
        "200":
          description: Declined.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Declined"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/inverse-offers:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    get:
      tags: [Offers]
      operationId: listInverseOffers
      summary: List open inverse offers
      responses:
        "200":
          description: All of them, oldest first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/InverseOfferList"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/inverse-offers/{offer}:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
      - {name: offer, in: path, required: true, schema: {type: string}}
    post:
      tags: [Offers]
      operationId: answerInverseOffer
      summary: Answer an inverse offer
      description: >-
        The answer shows in the agent's `maintenance`, and binds nobody. One that is no longer open is 409
        `offer_gone`.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/InverseOfferAnswer"}
            example: {accept: true, refuse_seconds: 600}
      responses:
        "200":
          description: The inverse offer that was answered.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/InverseOffer"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/heartbeat:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    post:
      tags: [Frameworks]
      operationId: frameworkHeartbeat
      summary: Say that a framework is alive
      description: >-
        Needed only with `heartbeat_timeout_seconds`. Its writes, waits and event stream count too; plain reads do
        not. With `renew`, one call keeps the leases of many tasks.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Heartbeat"}
            example: {renew: [notebook]}
      responses:
        "200": {$ref: "#/components/responses/FrameworkReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/events:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    get:
      tags: [Frameworks]
      operationId: streamEvents
      summary: Follow a framework's events
      description: >-
        There is no replay: after a reconnect, list the tasks. The stream ends when the framework is deleted, the
        server shuts down or the reader falls far behind.
      parameters:
        - name: task
          in: query
          description: Only the updates of this task, which need not exist yet, and no offers.
          schema: {type: string}
      responses:
        "200":
          description: Server-sent events, each an `event:` line with its name and a `data:` line of JSON.
          content:
            text/event-stream:
              schema: {$ref: "#/components/schemas/Event"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/metrics:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    get:
      tags: [Frameworks]
      operationId: frameworkMetrics
      summary: Read a framework's metrics
      description: >-
        It answers whether or not they are published, and for a completed framework too.
      responses:
        "200":
          description: Its keys of the snapshot, without their prefix.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Snapshot"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/explain:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    get:
      tags: [Offers]
      operationId: explainFramework
      summary: Ask why a framework gets no offers
      responses:
        "200": {$ref: "#/components/responses/ExplanationReply"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/queue/rows:
    get:
      tags: [Tasks]
      operationId: getQueueRows
      summary: List waiting tasks, with those that are alike taken together
      description: The filters apply to the tasks, before they are put into rows.
      parameters:
        - $ref: "#/components/parameters/TaskRole"
        - $ref: "#/components/parameters/TaskFramework"
        - $ref: "#/components/parameters/TaskUser"
        - $ref: "#/components/parameters/TaskSearch"
        - name: order
          in: query
          description: By the first expected start, or the longest wait first.
          schema: {type: string, enum: [start, waited], default: start}
        - $ref: "#/components/parameters/Offset"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The rows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/QueueRows"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/schedule:
    get:
      tags: [Tasks]
      operationId: getSchedule
      summary: List who is on some agents, and who is expected there
      description: It comes from the same play as the queue. An id that no agent has gets no tasks.
      parameters:
        - name: agent
          in: query
          description: An agent's id. It must be given from 1 to 200 times.
          schema: {type: array, items: {type: string}}
      responses:
        "200":
          description: The agents, in the order asked for.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Schedule"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/tasks/search:
    get:
      tags: [Tasks]
      operationId: searchTasks
      summary: Find and count tasks
      description: The newest come first, after one whose whole id is a word of the search. They are not of one moment.
      parameters:
        - $ref: "#/components/parameters/TaskSearch"
        - $ref: "#/components/parameters/TaskFramework"
        - $ref: "#/components/parameters/TaskStates"
        - $ref: "#/components/parameters/TaskActive"
        - $ref: "#/components/parameters/TaskRole"
        - $ref: "#/components/parameters/TaskUser"
        - $ref: "#/components/parameters/TaskNamed"
        - $ref: "#/components/parameters/TaskCopyOf"
        - $ref: "#/components/parameters/TaskAgent"
        - $ref: "#/components/parameters/TaskLabels"
        - $ref: "#/components/parameters/Offset"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The tasks.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FoundTasks"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/tasks:
    get:
      tags: [Tasks]
      operationId: listAllTasks
      summary: List the tasks of all frameworks
      parameters:
        - $ref: "#/components/parameters/TaskFramework"
        - $ref: "#/components/parameters/TaskStates"
        - $ref: "#/components/parameters/TaskActive"
        - $ref: "#/components/parameters/TaskRole"
        - $ref: "#/components/parameters/TaskUser"
        - $ref: "#/components/parameters/TaskNamed"
        - $ref: "#/components/parameters/TaskCopyOf"
        - name: id
          in: query
          description: Only the tasks with this id, of which each framework has at most one.
          schema: {type: string}
        - $ref: "#/components/parameters/TaskAgent"
        - $ref: "#/components/parameters/TaskLabels"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200": {$ref: "#/components/responses/TasksReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      tags: [Tasks]
      operationId: deleteTasks
      summary: End the tasks that match
      description: >-
        It needs at least one filter, and refuses an empty one. It ends those that the caller may end, and passes
        over the others. They are chosen first and then ended in slices, so after a 503 some may have ended: repeat
        the call.
      parameters:
        - $ref: "#/components/parameters/TaskFramework"
        - $ref: "#/components/parameters/TaskStates"
        - $ref: "#/components/parameters/TaskActive"
        - $ref: "#/components/parameters/TaskRole"
        - $ref: "#/components/parameters/TaskUser"
        - $ref: "#/components/parameters/TaskNamed"
        - $ref: "#/components/parameters/TaskCopyOf"
        - $ref: "#/components/parameters/TaskAgent"
        - $ref: "#/components/parameters/TaskLabels"
        - $ref: "#/components/parameters/Grace"
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DeletedTasks"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/tasks:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
    post:
      tags: [Tasks]
      operationId: submitTasks
      summary: Submit tasks
      description: >-
        Queues all the tasks or none. With `wait`, the reply is held until none of them is pending. The framework
        must be in `tasks` mode.
      parameters:
        - $ref: "#/components/parameters/Wait"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Submission"}
            examples:
              one:
                value: {id: notebook, resources: {cpus: 2, gpus: 0.5}, lease_seconds: 60}
              copies:
                value: {id: worker, count: 4, gang: true, resources: {gpus: 8}, time_limit_seconds: 7200}
              list:
                value: {tasks: [{id: head, resources: {cpus: 4}}, {id: worker, resources: {gpus: 1}}]}
      responses:
        "200": {$ref: "#/components/responses/TasksReply"}
        "201": {$ref: "#/components/responses/TasksReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    get:
      tags: [Tasks]
      operationId: listTasks
      summary: List a framework's tasks
      description: Ended tasks are listed for as long as the history keeps them.
      parameters:
        - $ref: "#/components/parameters/TaskStates"
        - $ref: "#/components/parameters/TaskActive"
        - $ref: "#/components/parameters/TaskRole"
        - $ref: "#/components/parameters/TaskUser"
        - $ref: "#/components/parameters/TaskNamed"
        - $ref: "#/components/parameters/TaskCopyOf"
        - $ref: "#/components/parameters/TaskAgent"
        - $ref: "#/components/parameters/TaskLabels"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/After"
      responses:
        "200": {$ref: "#/components/responses/TasksReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/tasks/{task}:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
      - $ref: "#/components/parameters/TaskID"
    get:
      tags: [Tasks]
      operationId: getTask
      summary: Read a task
      description: With `wait`, the reply is held while the task is in `state`. An open wait keeps its lease alive.
      parameters:
        - $ref: "#/components/parameters/Wait"
        - name: state
          in: query
          description: The state to wait out. Letter case and the `TASK_` prefix are optional.
          schema: {type: string, default: TASK_PENDING}
      responses:
        "200": {$ref: "#/components/responses/TaskReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      tags: [Tasks]
      operationId: patchTask
      summary: Report a task's state, change its time limit or priority, or renew its lease
      description: >-
        States move forward only. Every call but a team lead's renews the lease, and `{}` does nothing else. A task
        that has ended is 409, unless its end state is repeated.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TaskPatch"}
            examples:
              state:
                value: {state: TASK_RUNNING, if_state: TASK_STAGING}
              limit:
                value: {time_limit_seconds: 600}
      responses:
        "200": {$ref: "#/components/responses/TaskReply"}
        "400": {$ref: "#/components/responses/Invalid"}
        "403":
          description: >-
            `forbidden`: the caller does not own the framework, unless it leads the task's role and changes only
            `priority`. Or it is no admin, and would raise or remove the time limit of a placed task.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      tags: [Tasks]
      operationId: deleteTask
      summary: End a task
      description: It becomes `TASK_KILLED` and stays in the history. One that has ended stays as it is.
      parameters:
        - $ref: "#/components/parameters/Grace"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/tasks/{task}/explain:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
      - $ref: "#/components/parameters/TaskID"
    get:
      tags: [Tasks]
      operationId: explainTask
      summary: Ask why a task is pending, and when it will start
      description: A waiting task's explanation has its place in the queue, and says if a shorter time limit would let it start now.
      responses:
        "200": {$ref: "#/components/responses/ExplanationReply"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/tasks/{task}/outcome:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
      - $ref: "#/components/parameters/TaskID"
    get:
      tags: [Tasks]
      operationId: getOutcome
      summary: Ask how a task has ended, or all the copies of one
      description: The id may be that of a submission with a `count`. With `wait`, the reply is held until none is left.
      parameters:
        - $ref: "#/components/parameters/Wait"
      responses:
        "200":
          description: How far they have got.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Outcome"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/frameworks/{id}/tasks/{task}/log:
    parameters:
      - $ref: "#/components/parameters/FrameworkID"
      - $ref: "#/components/parameters/TaskID"
    get:
      tags: [Tasks]
      operationId: getLog
      summary: Read the log of a task's command
      description: >-
        For the task's owner and admins. The agent reads the file with the user's rights, and the server stores none of it.
        A reply that is cut short ends without its last chunk: go on from the bytes received, with `offset`. It is 409 if the
        command has not started, or if the agent or the file cannot be reached.
      parameters:
        - {name: follow, in: query, description: "Wait for the command to start, and go on until the task has ended.", schema: {type: boolean}}
        - {name: tail, in: query, description: Start so many lines before the end., schema: {type: integer, minimum: 0}}
        - {name: offset, in: query, description: Start at this byte., schema: {type: integer, format: int64, minimum: 0}}
      responses:
        "200":
          description: The bytes of the file, as they are.
          headers:
            Allot-Log-Offset:
              description: Where in the file the reply starts.
              schema: {type: integer, format: int64}
          content:
            text/plain:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/queue:
    get:
      tags: [Tasks]
      operationId: getQueue
      summary: List waiting tasks in the expected order of starting
      description: >-
        The allocator is played forward on a copy of the cluster, on the assumption that no other task arrives.
        A filter leaves positions as they are in the whole queue.
      parameters:
        - $ref: "#/components/parameters/TaskRole"
        - $ref: "#/components/parameters/TaskFramework"
        - $ref: "#/components/parameters/TaskUser"
        - $ref: "#/components/parameters/TaskSearch"
        - name: row
          in: query
          description: Only the tasks of the row with this id.
          schema: {type: string}
        - $ref: "#/components/parameters/Offset"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The queue.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Queue"}
              example:
                as_of: "2030-01-31T09:00:00Z"
                total: 2
                tasks:
                  - {framework_id: train, id: worker-0, role: eng/ml, position: 1, estimated_start_at: "2030-01-31T10:00:30Z", basis: limits}
                  - {framework_id: etl, id: load, role: ops, position: 2}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/usage:
    get:
      tags: [Reports]
      operationId: usage
      summary: Sum the tasks that hold resources
      description: >-
        A filter that is repeated passes any of its values.
      parameters:
        - name: group_by
          in: query
          description: A comma list of `role`, `framework`, `user`, `gpu_model`, `agent`, `state`, `type`, `label:KEY` and `attribute:KEY`.
          schema: {type: array, items: {type: string}}
        - name: agent
          in: query
          description: Only tasks on these agents.
          schema: {type: array, items: {type: string}}
        - name: state
          in: query
          description: Only tasks in these states. `TASK_PENDING` gives the waiting ones, and `active` both kinds.
          schema: {type: array, items: {type: string}}
        - name: label
          in: query
          description: Only tasks with this label, as `label=KEY:VALUE` or `label:KEY=VALUE`.
          schema: {type: array, items: {type: string}}
        - name: attribute
          in: query
          description: Only tasks on agents with this attribute, written like `label`.
          schema: {type: array, items: {type: string}}
        - name: role
          in: query
          description: Only these roles and those under them.
          schema: {type: array, items: {type: string}}
        - name: framework
          in: query
          description: Only these frameworks.
          schema: {type: array, items: {type: string}}
        - name: user
          in: query
          description: Only these users.
          schema: {type: array, items: {type: string}}
        - name: gpu_model
          in: query
          description: Only tasks that hold GPUs of these models.
          schema: {type: array, items: {type: string}}
        - name: type
          in: query
          description: Only `dedicated`, `free_pool` or `quota`.
          schema: {type: array, items: {type: string}}
        - name: format
          in: query
          description: In CSV, a name or label that a spreadsheet would run gets an apostrophe in front.
          schema: {type: string, enum: [json, csv], default: json}
      responses:
        "200":
          description: The groups, sorted by key.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Usage"}
            text/csv:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/usage/history:
    get:
      tags: [Reports]
      operationId: usageHistory
      summary: Sum use over time
      description: >-
        From daily totals that outlive tasks and frameworks. Running tasks count up to now.
      parameters:
        - name: from
          in: query
          description: The first UTC date. Without it, the oldest that is kept.
          schema: {type: string, format: date}
        - name: to
          in: query
          description: The last UTC date. Without it, today.
          schema: {type: string, format: date}
        - name: group_by
          in: query
          description: A comma list of `day`, `role`, `framework`, `user`, `gpu_model` and `type`.
          schema: {type: array, items: {type: string}}
        - name: role
          in: query
          description: Only these roles and those under them.
          schema: {type: array, items: {type: string}}
        - name: framework
          in: query
          description: Only these frameworks.
          schema: {type: array, items: {type: string}}
        - name: user
          in: query
          description: Only these users.
          schema: {type: array, items: {type: string}}
        - name: gpu_model
          in: query
          description: Only tasks that hold GPUs of these models.
          schema: {type: array, items: {type: string}}
        - name: type
          in: query
          description: Only `dedicated`, `free_pool` or `quota`.
          schema: {type: array, items: {type: string}}
        - name: format
          in: query
          description: In CSV, a name or label that a spreadsheet would run gets an apostrophe in front.
          schema: {type: string, enum: [json, csv], default: json}
      responses:
        "200":
          description: The groups, sorted by key.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/UsageHistory"}
            text/csv:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/what-if:
    post:
      tags: [Reports]
      operationId: whatIf
      summary: Ask what a change would do
      description: >-
        It changes nothing. Agents are removed and added first; then come quotas, weights, rules and tasks. A change
        that the real call would refuse gets that refusal. Two forecasts run at once, and six more may wait.
      parameters:
        - name: force
          in: query
          description: As for quotas.
          schema: {type: boolean, default: false}
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/WhatIf"}
            example: {weights: [{role: eng, weight: 2}]}
      responses:
        "200":
          description: The forecast.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Forecast"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/RateLimited"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/allocator/run:
    post:
      tags: [Service]
      operationId: runAllocator
      summary: Run the allocator once
      description: Replies when the result is applied and stored.
      responses:
        "200":
          description: What the run granted.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/config:
    get:
      tags: [Service]
      operationId: getConfig
      summary: Read the settings in force
      responses:
        "200":
          description: The settings in force.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Config"}
        default: {$ref: "#/components/responses/Failure"}
    patch:
      tags: [Service]
      operationId: patchConfig
      summary: Override settings
      description: >-
        What is given goes over every other source, until the next restart. `null` ends an override, and the setting
        goes back to what was last read.
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ConfigPatch"}
            example: {publish_per_framework_metrics: false}
      responses:
        "200":
          description: The settings in force.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Config"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/config/reload:
    post:
      tags: [Service]
      operationId: reloadConfig
      summary: Read the settings file again
      description: >-
        SIGHUP does the same. A bad file is 400, and changes nothing.
      responses:
        "200":
          description: What the file changed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Reload"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/whoami:
    get:
      tags: [Service]
      operationId: whoAmI
      summary: Learn who the server takes the caller for
      description: >-
        On a server without credentials, every caller is an admin with no name.
      responses:
        "200":
          description: The caller.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Caller"}
        default: {$ref: "#/components/responses/Failure"}

  /v1/backup:
    get:
      tags: [Service]
      operationId: backup
      summary: Download a consistent copy of the stored state
      description: >-
        For `--restore`. It has every write acknowledged before the call, and no secret. It needs `admin` access.
        If it fails part way, the connection is broken.
      responses:
        "200":
          description: The backup.
          content:
            application/gzip:
              schema: {type: string, format: binary}
        default: {$ref: "#/components/responses/Failure"}

  /metrics/snapshot:
    get:
      tags: [Service]
      operationId: snapshot
      summary: Read the metrics under Mesos's names
      parameters:
        - name: prefix
          in: query
          description: Only keys that start with this.
          schema: {type: string, example: allocator/mesos/roles/}
        - name: timeout
          in: query
          description: Checked and otherwise without effect, since a snapshot never waits.
          schema: {type: string, example: 5secs}
      responses:
        "200":
          description: Every metric, with the keys sorted.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Snapshot"}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Failure"}

  /metrics:
    get:
      tags: [Service]
      operationId: prometheus
      summary: Read the metrics as Prometheus text
      responses:
        "200":
          description: The `allot_*` families, and those of the process.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Failure"}

  /metrics/yarn:
    get:
      tags: [Service]
      operationId: yarn
      summary: Read the metrics under YARN's names
      responses:
        "200":
          description: A flat object.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Snapshot"}
        default: {$ref: "#/components/responses/Failure"}

  /vars:
    get:
      tags: [Service]
      operationId: vars
      summary: Read the metrics under Aurora's names
      responses:
        "200":
          description: A name and its value on each line.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Failure"}

  /vars.json:
    get:
      tags: [Service]
      operationId: varsJSON
      summary: Read the metrics under Aurora's names, as JSON
      description: Every value is written with a decimal point.
      responses:
        "200":
          description: A flat object.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Snapshot"}
        default: {$ref: "#/components/responses/Failure"}

  /health:
    get:
      tags: [Service]
      operationId: health
      security: []
      summary: Check that the server is alive
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Failure"}

  /ready:
    get:
      tags: [Service]
      operationId: ready
      security: []
      summary: Check that the server can store changes
      description: While it cannot, the reply is 503.
      responses:
        "200":
          description: It can.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Failure"}

  /leaderhealth:
    get:
      tags: [Service]
      operationId: leaderHealth
      security: []
      summary: The same as /ready, under Aurora's name
      responses:
        "200":
          description: This server leads.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Status"}
        default: {$ref: "#/components/responses/Failure"}

  /version:
    get:
      tags: [Service]
      operationId: version
      summary: Read the version
      responses:
        "200":
          description: The running build.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Version"}
        default: {$ref: "#/components/responses/Failure"}

  /openapi.yaml:
    get:
      tags: [Service]
      operationId: contract
      summary: Read this document
      responses:
        "200":
          description: The contract of the running build.
          content:
            application/yaml:
              schema: {type: object}
        default: {$ref: "#/components/responses/Failure"}

  /:
    get:
      tags: [Service]
      operationId: dashboard
      summary: Open the dashboard
      responses:
        "200": {description: A web page.}
        "401": {description: "A web page for a browser, and otherwise a problem."}
        "304": {description: Not changed.}
        default: {$ref: "#/components/responses/Failure"}

  /assets/{file}:
    parameters:
      - {name: file, in: path, required: true, schema: {type: string}}
    get:
      tags: [Service]
      operationId: dashboardAsset
      summary: Read a file of the dashboard
      responses:
        "200": {description: The file.}
        "304": {description: Not changed.}
        "404": {description: There is no such file.}
        default: {$ref: "#/components/responses/Failure"}

  /quota:
    get:
      tags: [Mesos]
      operationId: mesosGetQuotas
      summary: List quotas
      responses:
        "200":
          description: "`infos` and `configs`, or `{}` if there are none."
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/MesosFailure"}
    post:
      tags: [Mesos]
      operationId: mesosSetQuota
      summary: Set a guarantee, and a limit equal to it
      description: >-
        It is 400 if the role has a quota already, and 409 if it exceeds the cluster without `force`.
      requestBody: {$ref: "#/components/requestBodies/MesosSetQuotaBody"}
      responses:
        "200": {description: Done.}
        "409": {$ref: "#/components/responses/MesosFailure"}
        default: {$ref: "#/components/responses/MesosFailure"}

  /quota/{role}:
    parameters:
      - $ref: "#/components/parameters/RoleInPath"
    delete:
      tags: [Mesos]
      operationId: mesosDeleteQuota
      summary: Remove a quota
      description: >-
        It is 400 if there is none.
      responses:
        "200": {description: Done.}
        default: {$ref: "#/components/responses/MesosFailure"}

  /weights:
    get:
      tags: [Mesos]
      operationId: mesosGetWeights
      summary: List the weights that are set
      responses:
        "200":
          description: The weights.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Weight"}}
        default: {$ref: "#/components/responses/MesosFailure"}
    put:
      tags: [Mesos]
      operationId: mesosSetWeights
      summary: Set weights
      requestBody: {$ref: "#/components/requestBodies/MesosSetWeightsBody"}
      responses:
        "200": {description: Done.}
        default: {$ref: "#/components/responses/MesosFailure"}

  /roles:
    get:
      tags: [Mesos]
      operationId: mesosGetRoles
      summary: List roles
      responses:
        "200":
          description: Each with its weight, frameworks, quota and its subtree's resources.
          content:
            application/json:
              schema: {type: object, required: [roles]}
        default: {$ref: "#/components/responses/MesosFailure"}

  /state:
    get:
      tags: [Mesos]
      operationId: mesosGetState
      summary: Read the agents, frameworks and tasks
      description: >-
        Waiting tasks and unreachable agents are left out.
      responses:
        "200":
          description: The cluster.
          content:
            application/json:
              schema: {type: object, required: [version, pid, leader, flags, slaves, frameworks, completed_frameworks]}
        default: {$ref: "#/components/responses/MesosFailure"}

  /state-summary:
    get:
      tags: [Mesos]
      operationId: mesosGetStateSummary
      summary: Count the tasks of each agent and framework
      description: Waiting tasks and unreachable agents are left out.
      responses:
        "200":
          description: Each with a count for every state of a task.
          content:
            application/json:
              schema: {type: object, required: [hostname, slaves, frameworks]}
        default: {$ref: "#/components/responses/MesosFailure"}

  /slaves:
    get:
      tags: [Mesos]
      operationId: mesosGetAgents
      summary: List agents
      description: Unreachable agents are left out.
      parameters:
        - $ref: "#/components/parameters/MesosAgentID"
      responses:
        "200":
          description: The agents, as in `/state`.
          content:
            application/json:
              schema: {type: object, required: [slaves, recovered_slaves]}
        default: {$ref: "#/components/responses/MesosFailure"}

  /frameworks:
    get:
      tags: [Mesos]
      operationId: mesosGetFrameworks
      summary: List frameworks
      description: Waiting tasks are left out.
      parameters:
        - $ref: "#/components/parameters/MesosFrameworkID"
      responses:
        "200":
          description: The frameworks with their tasks, as in `/state`.
          content:
            application/json:
              schema: {type: object, required: [frameworks, completed_frameworks, unregistered_frameworks]}
        default: {$ref: "#/components/responses/MesosFailure"}

  /tasks:
    get:
      tags: [Mesos]
      operationId: mesosGetTasks
      summary: List tasks
      description: Waiting tasks are left out.
      parameters:
        - $ref: "#/components/parameters/MesosFrameworkID"
        - $ref: "#/components/parameters/MesosTaskID"
        - $ref: "#/components/parameters/MesosLimit"
        - $ref: "#/components/parameters/MesosOffset"
        - $ref: "#/components/parameters/MesosOrder"
      responses:
        "200":
          description: The tasks, as in `/state`.
          content:
            application/json:
              schema: {type: object, required: [tasks]}
        default: {$ref: "#/components/responses/MesosFailure"}

  /flags:
    get:
      tags: [Mesos]
      operationId: mesosGetFlags
      summary: Read the settings as text
      responses:
        "200":
          description: Those that are set.
          content:
            application/json:
              schema: {type: object, required: [flags]}
        default: {$ref: "#/components/responses/MesosFailure"}

  /api/v1:
    post:
      tags: [Mesos]
      operationId: mesosCall
      summary: Make an operator call
      description: >-
        The types are `GET_HEALTH`, `GET_METRICS`, `GET_QUOTA`, `GET_ROLES`, `GET_WEIGHTS`, `UPDATE_QUOTA` and
        `UPDATE_WEIGHTS`. Protocol buffers are refused.
      requestBody: {$ref: "#/components/requestBodies/MesosCallBody"}
      responses:
        "200":
          description: The answer. An update has no body.
        "406": {$ref: "#/components/responses/MesosFailure"}
        "415": {$ref: "#/components/responses/MesosFailure"}
        "501": {$ref: "#/components/responses/MesosFailure"}
        default: {$ref: "#/components/responses/MesosFailure"}

  # These are written out, since a $ref to a path would repeat its operationId.
  /master/quota:
    get:
      tags: [Mesos]
      operationId: masterGetQuotas
      summary: The same as /quota
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/MesosFailure"}
    post:
      tags: [Mesos]
      operationId: masterSetQuota
      summary: The same as /quota
      requestBody: {$ref: "#/components/requestBodies/MesosSetQuotaBody"}
      responses:
        "200": {description: Done.}
        "409": {$ref: "#/components/responses/MesosFailure"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/quota/{role}:
    parameters:
      - $ref: "#/components/parameters/RoleInPath"
    delete:
      tags: [Mesos]
      operationId: masterDeleteQuota
      summary: The same as /quota/{role}
      responses:
        "200": {description: Done.}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/weights:
    get:
      tags: [Mesos]
      operationId: masterGetWeights
      summary: The same as /weights
      responses:
        "200":
          description: The weights.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Weight"}}
        default: {$ref: "#/components/responses/MesosFailure"}
    put:
      tags: [Mesos]
      operationId: masterSetWeights
      summary: The same as /weights
      requestBody: {$ref: "#/components/requestBodies/MesosSetWeightsBody"}
      responses:
        "200": {description: Done.}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/roles:
    get:
      tags: [Mesos]
      operationId: masterGetRoles
      summary: The same as /roles
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/state:
    get:
      tags: [Mesos]
      operationId: masterGetState
      summary: The same as /state
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/state-summary:
    get:
      tags: [Mesos]
      operationId: masterGetStateSummary
      summary: The same as /state-summary
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/slaves:
    get:
      tags: [Mesos]
      operationId: masterGetAgents
      summary: The same as /slaves
      parameters:
        - $ref: "#/components/parameters/MesosAgentID"
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/frameworks:
    get:
      tags: [Mesos]
      operationId: masterGetFrameworks
      summary: The same as /frameworks
      parameters:
        - $ref: "#/components/parameters/MesosFrameworkID"
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/tasks:
    get:
      tags: [Mesos]
      operationId: masterGetTasks
      summary: The same as /tasks
      parameters:
        - $ref: "#/components/parameters/MesosFrameworkID"
        - $ref: "#/components/parameters/MesosTaskID"
        - $ref: "#/components/parameters/MesosLimit"
        - $ref: "#/components/parameters/MesosOffset"
        - $ref: "#/components/parameters/MesosOrder"
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/flags:
    get:
      tags: [Mesos]
      operationId: masterGetFlags
      summary: The same as /flags
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/api/v1:
    post:
      tags: [Mesos]
      operationId: masterCall
      summary: The same as /api/v1
      requestBody: {$ref: "#/components/requestBodies/MesosCallBody"}
      responses:
        "200": {description: The answer. An update has no body.}
        "406": {$ref: "#/components/responses/MesosFailure"}
        "415": {$ref: "#/components/responses/MesosFailure"}
        "501": {$ref: "#/components/responses/MesosFailure"}
        default: {$ref: "#/components/responses/MesosFailure"}
  /master/health:
    get:
      tags: [Mesos]
      operationId: masterHealth
      security: []
      summary: The same as /health
      responses:
        "200": {$ref: "#/components/responses/MesosReply"}
        default: {$ref: "#/components/responses/Failure"}

components:
  securitySchemes:
    basic: {type: http, scheme: basic, description: A principal and its secret.}
    bearer: {type: http, scheme: bearer, description: The secret alone.}
  parameters:
    AgentID: {name: id, in: path, required: true, schema: {type: string}, example: a1}
    FrameworkID: {name: id, in: path, required: true, schema: {type: string}, example: train}
    TaskID: {name: task, in: path, required: true, schema: {type: string}, example: worker-0}
    RoleInPath:
      name: role
      in: path
      required: true
      description: A nested role may be written `eng/ml` or `eng%2Fml`.
      schema: {type: string}
      example: eng
    MesosAgentID: {name: slave_id, in: query, description: Only this agent., schema: {type: string}}
    MesosFrameworkID: {name: framework_id, in: query, description: Only this framework., schema: {type: string}}
    MesosTaskID: {name: task_id, in: query, description: Only tasks with this id., schema: {type: string}}
    MesosLimit: {name: limit, in: query, description: The most to list; -1 is all., schema: {type: integer, default: 100}}
    MesosOffset: {name: offset, in: query, description: How many to skip., schema: {type: integer, default: 0}}
    MesosOrder: {name: order, in: query, description: With `asc` the first to be placed comes first., schema: {type: string, default: des}}
    Limit:
      name: limit
      in: query
      description: The size of a page.
      schema: {type: integer, minimum: 1, maximum: 10000, default: 1000}
    After:
      name: after
      in: query
      description: The `next` of the page before.
      schema: {type: string}
    Wait:
      name: wait
      in: query
      description: >-
        How long to hold the reply, at most 5 minutes: `30s`, `2mins`, or a number of seconds. When the time
        is up, the reply says how things stand.
      schema: {type: string}
      example: 30s
    TaskStates:
      name: state
      in: query
      description: >-
        Only tasks in one of these states, repeated or split by commas. `active` stands for every state that
        is not an end. Letter case and the `TASK_` prefix are optional.
      schema: {type: array, items: {type: string}}
      example: [TASK_PENDING]
    TaskActive:
      name: active
      in: query
      description: Only tasks that have not ended, or with `false` only those that have. Not beside `state`.
      schema: {type: boolean}
    TaskRole:
      name: role
      in: query
      description: Only tasks of this role and those under it.
      schema: {$ref: "#/components/schemas/RoleName"}
    TaskFramework:
      name: framework
      in: query
      description: Only tasks of this framework.
      schema: {type: string}
    Grace:
      name: grace_seconds
      in: query
      description: Let a placed task keep its resources this long, as `TASK_KILLING`, unless it ends first.
      schema: {type: number, minimum: 0, maximum: 31536000, default: 0}
    Force:
      name: force
      in: query
      description: Allow guarantees above the cluster, and limits below what is in use. No task is ended. For admins only.
      schema: {type: boolean, default: false}
    Offset:
      name: offset
      in: query
      description: How many of the first to leave out.
      schema: {type: integer, minimum: 0, default: 0}
    TaskSearch:
      name: q
      in: query
      description: >-
        Up to 16 words, all of which a task must have, in any letter case. `KEY:VALUE` is all of a label, or of the
        field `id`, `name`, `user`, `role`, `framework`, `agent` or `gang`. Another word is a part of any of those
        values. Double quotes keep spaces in a word.
      schema: {type: string}
    TaskUser:
      name: user
      in: query
      description: Only tasks of this user.
      schema: {type: string}
    TaskNamed:
      name: name
      in: query
      description: Only the tasks with exactly this name.
      schema: {type: string}
    TaskCopyOf:
      name: copy_of
      in: query
      description: Only the copies of the submission with this id.
      schema: {type: string}
    TaskAgent:
      name: agent
      in: query
      description: Only tasks placed on this agent.
      schema: {type: string}
    TaskLabels:
      name: label
      in: query
      description: Only tasks with all of these labels, each as `KEY:VALUE`.
      schema: {type: array, items: {type: string}}
      example: ["team:vision"]

  requestBodies:
    MesosSetQuotaBody:
      content:
        application/json:
          schema: {type: object, required: [role, guarantee]}
          example: {role: etl, guarantee: [{name: cpus, type: SCALAR, scalar: {value: 4}}]}
    MesosSetWeightsBody:
      content:
        application/json:
          schema: {type: array, items: {type: object, required: [role, weight]}}
          example: [{role: etl, weight: 2.5}]
    MesosCallBody:
      content:
        application/json:
          schema: {type: object, required: [type]}
          example: {type: GET_ROLES}
  responses:
    AgentReply:
      description: The agent as it now stands.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Agent"}
    FrameworkReply:
      description: The framework as it now stands.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Framework"}
    TaskReply:
      description: The task as it now stands.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Task"}
    TasksReply:
      description: The tasks as they now stand.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/TaskList"}
    ExplanationReply:
      description: What is in the way.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Explanation"}
    Deleted:
      description: Done.
    Invalid:
      description: >-
        `invalid`: the input is bad, and `errors` says where.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            title: Bad Request
            status: 400
            code: invalid
            detail: "resources.cpus: -1 is negative"
            errors: [{field: resources.cpus, message: -1 is negative}]
    NotFound:
      description: >-
        `not_found`: the call names something that does not exist.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            title: Not Found
            status: 404
            code: not_found
            detail: there is no agent "a9"
    Conflict:
      description: >-
        `conflict`, `offer_gone` or `over_capacity`: the input is well formed, but the state does not allow it.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            title: Conflict
            status: 409
            code: over_capacity
            detail: guarantees would add up to 40 cpus, but the cluster has 8; add agents first, or add ?force=true
    RateLimited:
      description: >-
        `rate_limited`: too much at once. `Retry-After` says when to try again.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    MesosReply:
      description: As at the same path without `/master`.
      content:
        application/json:
          schema: {type: object}
    MesosFailure:
      description: The cause, as text. A request that is refused before it reaches the endpoint gets a problem.
      content:
        text/plain:
          schema: {type: string}
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    Failure:
      description: >-
        What any call can return: 400 `invalid`, 401 `unauthenticated`, 403 `forbidden`, 413 `too_large`,
        500 `internal`, or with `Retry-After`, 429 `rate_limited` and 503 `unavailable`.
        A method that a path does not take is 405 `method_not_allowed`, with `Allow`.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            title: Service Unavailable
            status: 503
            code: unavailable
            detail: the server is shutting down; retry

  schemas:
    # Shared pieces

    ID:
      description: Not dots alone. Left out of a request, it is generated.
      type: string
      pattern: "^[A-Za-z0-9._:@-]{1,255}$"
    RoleName:
      description: >-
        `*`, or up to 32 parts joined by `/`. A part has no spaces, is not `.`, `..` or `*`, and does not start
        with `-`.
      type: string
      minLength: 1
      maxLength: 1024
      example: eng/ml
    Time: {type: string, format: date-time}
    Next:
      description: The `after` of the following page. Absent on the last.
      type: string
    Pairs:
      type: object
      additionalProperties: {type: string}
      example: {rack: r1}
    PairsInput:
      description: Up to 128 labels or attributes. A number or boolean counts as its text.
      oneOf:
        - type: object
          maxProperties: 128
          additionalProperties:
            oneOf: [{type: string}, {type: number}, {type: boolean}]
        - {type: string, example: "rack:r1;ssd:true"}
    Constraints:
      description: Conditions on an agent, which must all hold.
      type: array
      maxItems: 64
      items:
        type: object
        additionalProperties: false
        required: [attribute, op]
        properties:
          attribute:
            description: One of the agent's attributes, or `id`, `hostname`, `region` or `zone`.
            type: string
          op: {type: string, enum: [in, not_in, exists, not_exists, matches]}
          values:
            description: For `matches`, RE2 expressions of which one must match the whole value.
            type: array
            items: {type: string}
      example: [{attribute: rack, op: in, values: [r1, r2]}]
    Problem:
      type: object
      additionalProperties: false
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          enum: [invalid, unauthenticated, forbidden, not_found, method_not_allowed, conflict, offer_gone, over_capacity, too_large, rate_limited, internal, unavailable]
        detail: {type: string, minLength: 1, description: "The cause, the numbers and the way out."}
        forceable: {type: boolean, description: An admin could force the change.}
        errors:
          description: The inputs at fault. A 400 always has them, and so do most refusals of a quota.
          type: array
          items:
            type: object
            additionalProperties: false
            required: [field, message]
            properties:
              field: {type: string, minLength: 1, description: "A parameter, a path such as `tasks[0].id`, or `body`."}
              message: {type: string, minLength: 1}

    # Resources

    Resources:
      description: Scalars, ranges and sets by name. Zeros are left out, and `mem` and `disk` are in MiB.
      type: object
      additionalProperties:
        oneOf:
          - {type: number, minimum: 0, exclusiveMinimum: true}
          - {type: string}
          - {type: array, items: {type: string}}
      example: {cpus: 4, mem: 4096, ports: "[31000-31009]", licences: [a, b]}
    Scalars:
      description: Amounts by name, without ranges and sets.
      type: object
      additionalProperties: {type: number, minimum: 0}
      example: {cpus: 4, mem: 4096}
    Reserved:
      description: The part of `resources` that is reserved, by role.
      type: object
      additionalProperties: {$ref: "#/components/schemas/Resources"}
      example: {eng: {cpus: 2}}
    ResourcesInput:
      description: >-
        The whole amount, reservations included: as an object, as Mesos's text, or as Mesos's array. Amounts are
        exact to 0.001 and may be quoted. `mem` and `disk` may carry a unit: `16GB`, `16GiB` and `16Gi` are all
        16384. `cpu`, `gpu` and `memory` are refused as misspellings; any other name is a custom resource.
      oneOf:
        - type: object
          additionalProperties:
            oneOf:
              - {type: number, minimum: 0}
              - {type: string}
              - {type: array, items: {type: string}}
          example: {cpus: 4, mem: 16GB, ports: "[31000-31009]"}
        - {type: string, example: "cpus:4;mem:4096;cpus(eng):2"}
        - {type: array, items: {$ref: "#/components/schemas/MesosResource"}}
    ReservedInput:
      description: >-
        The part of `resources` that is reserved, by role. A task that has it, even as `{}`, draws on exactly
        those reservations; one without it draws on its role's first.
      type: object
      additionalProperties: {$ref: "#/components/schemas/ResourcesInput"}
      example: {eng: {cpus: 2}}
    MesosResource:
      type: object
      additionalProperties: false
      required: [name, type]
      properties:
        name: {type: string}
        type: {type: string, enum: [SCALAR, RANGES, SET]}
        scalar: {type: object, example: {value: 4}}
        ranges: {type: object, example: {range: [{begin: 31000, end: 31009}]}}
        set: {type: object, example: {item: [a, b]}}
        role: {type: string}
        reservations: {type: array, items: {type: object}, description: The `role` of the last is the owner.}
        allocation_info: {type: object, description: Has no effect.}

    # Agents

    Domain:
      type: object
      additionalProperties: false
      required: [region]
      properties:
        region: {type: string}
        zone: {type: string}
    HeartbeatTimeout:
      description: >-
        After this long without a heartbeat, an agent and its tasks are unreachable, and a framework is inactive
        and loses its offers. The next heartbeat restores either. With 0, none is needed.
      type: number
      minimum: 0
      maximum: 31536000
    Window:
      description: A time in which an agent takes no new grants. Without a duration it lasts until it is deleted.
      type: object
      additionalProperties: false
      required: [start]
      properties:
        start: {$ref: "#/components/schemas/Time"}
        duration_seconds: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 31536000}
    NewWindow:
      description: A window, with the agent's `reason` if that is to change.
      type: object
      additionalProperties: false
      required: [start]
      properties:
        start: {$ref: "#/components/schemas/Time"}
        duration_seconds: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 31536000}
        reason: {$ref: "#/components/schemas/AgentReason"}
    AgentReason:
      description: >-
        Why the agent is inactive, has disabled GPUs or has a window. Explanations quote it. It is cleared when
        none of those is left.
      type: string
      maxLength: 4096
    DisabledGPUs:
      description: >-
        The indices of the devices that take no new grants. Tasks on them run on, and each leaves the cluster's
        totals once it is free. Registering again keeps the list.
      type: array
      items: {type: integer, minimum: 0}
    Maintenance:
      description: An agent's window. Absent if it has none.
      type: object
      additionalProperties: false
      required: [start, answers]
      properties:
        start: {$ref: "#/components/schemas/Time"}
        duration_seconds: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 31536000}
        answers:
          description: Whether each framework that has answered an inverse offer accepted it.
          type: object
          additionalProperties: {type: boolean}
    Instance:
      description: >-
        Tells a machine from another that would have its id. A `PATCH` with another is refused while the agent has a heartbeat
        timeout and is reachable, and otherwise loses the agent's commands. Such a `PATCH` also replaces the `runner`.
      type: string
      maxLength: 255
    Runner:
      description: >-
        Present if the agent runs commands. It needs an `instance` and a heartbeat timeout, and only the machine's own
        principal may set it. After five timeouts of silence the agent's commands are lost.
      type: object
      additionalProperties: false
      properties:
        insecure: {type: boolean, description: It takes commands that were accepted without credentials too.}
        user: {type: string, description: It takes only this user's commands.}
    Faults:
      description: >-
        What the machine has found wrong with itself. Each takes a GPU out of service, or without `gpu` the whole agent.
        They are kept apart from what operators set, so neither undoes the other.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [reason]
        properties:
          gpu: {type: integer, minimum: 0}
          reason: {type: string, minLength: 1, maxLength: 4096}
    WorkReport:
      type: object
      additionalProperties: false
      required: [instance]
      properties:
        instance: {$ref: "#/components/schemas/Instance"}
        seen: {type: string, description: The `version` of the last reply that the agent has acted on.}
        strays:
          description: How many commands still have processes although that reply did not list them. Until it is 0, the agent is `clearing`.
          type: integer
        attempts:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [key, state]
            properties:
              key: {type: string}
              state: {type: string, enum: [TASK_RUNNING, TASK_FINISHED, TASK_FAILED, TASK_KILLED, TASK_LOST]}
              exit_code: {type: integer}
              reason: {type: string, enum: [memory_limit]}
              message: {type: string}
        starting: {type: array, items: {type: string}, description: The keys of the attempts whose `launch` it needs no more.}
        reading: {type: array, items: {type: string}, description: The ids of the reads that it is answering.}
    Work:
      type: object
      additionalProperties: false
      required: [version, assignments]
      properties:
        version: {type: string}
        assignments: {type: array, items: {$ref: "#/components/schemas/Assignment"}}
        reads: {type: array, items: {$ref: "#/components/schemas/LogRead"}}
    Assignment:
      type: object
      additionalProperties: false
      required: [key, framework_id, task_id, state]
      properties:
        key: {type: string, description: Names one attempt of one task for good.}
        framework_id: {$ref: "#/components/schemas/ID"}
        task_id: {$ref: "#/components/schemas/ID"}
        state: {$ref: "#/components/schemas/TaskState"}
        grace_seconds: {type: number, description: How long a command that is being killed has left.}
        launch:
          description: Present until the agent has reported that the command runs, or lists it as `starting`. A reply has at most 32; call again without `seen` for the rest.
          type: object
          additionalProperties: false
          required: [command]
          properties:
            command: {$ref: "#/components/schemas/Command"}
            user: {type: string}
            insecure: {type: boolean, description: It was accepted without credentials.}
            memory_bytes: {type: integer, format: int64}
    LogRead:
      type: object
      additionalProperties: false
      required: [id, output, limit]
      properties:
        id: {type: string}
        user: {type: string}
        cwd: {type: string}
        output: {type: string}
        offset: {type: integer, format: int64}
        tail: {type: integer}
        limit: {type: integer, description: The most bytes.}
        wait_seconds: {type: number, description: How long to wait for the first.}
    LogPart:
      type: object
      additionalProperties: false
      properties:
        offset: {type: integer, format: int64}
        size: {type: integer, format: int64, description: That of the whole file.}
        data: {type: string, format: byte}
        error: {type: string}
    NewAgent:
      type: object
      additionalProperties: false
      required: [resources]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        hostname: {type: string, maxLength: 255, description: Defaults to the id.}
        resources: {$ref: "#/components/schemas/ResourcesInput"}
        reserved: {$ref: "#/components/schemas/ReservedInput"}
        attributes: {$ref: "#/components/schemas/PairsInput"}
        domain: {$ref: "#/components/schemas/Domain"}
        heartbeat_timeout_seconds: {$ref: "#/components/schemas/HeartbeatTimeout"}
        instance: {$ref: "#/components/schemas/Instance"}
        faults: {$ref: "#/components/schemas/Faults"}
    AgentPatch:
      description: What is given replaces the old value. New `resources` alone keep the reservations.
      type: object
      additionalProperties: false
      properties:
        active: {type: boolean, description: An inactive agent takes no new grants. Its tasks stay.}
        disabled_gpus: {$ref: "#/components/schemas/DisabledGPUs"}
        reason: {$ref: "#/components/schemas/AgentReason"}
        resources: {$ref: "#/components/schemas/ResourcesInput"}
        reserved: {$ref: "#/components/schemas/ReservedInput"}
        attributes: {$ref: "#/components/schemas/PairsInput"}
        hostname: {type: string, minLength: 1, maxLength: 255, description: Tasks that are placed already keep the old one.}
        domain:
          description: Null takes it away.
          nullable: true
          allOf: [{$ref: "#/components/schemas/Domain"}]
        heartbeat_timeout_seconds: {$ref: "#/components/schemas/HeartbeatTimeout"}
        instance: {$ref: "#/components/schemas/Instance"}
        runner: {$ref: "#/components/schemas/Runner"}
        faults: {$ref: "#/components/schemas/Faults"}
    Reservation:
      type: object
      additionalProperties: false
      required: [role, resources]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        resources: {$ref: "#/components/schemas/ResourcesInput"}
    Agent:
      description: Its `resources` are the sum of `allocated` (to tasks), `offered`, `available` and `disabled`.
      type: object
      additionalProperties: false
      required: [id, hostname, resources, reserved, attributes, active, reachable, allocated, offered, available, disabled_gpus, free_gpus, registered_at]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        hostname: {type: string}
        resources: {$ref: "#/components/schemas/Resources"}
        reserved: {$ref: "#/components/schemas/Reserved"}
        attributes: {$ref: "#/components/schemas/Pairs"}
        domain: {$ref: "#/components/schemas/Domain"}
        active: {type: boolean}
        reachable: {type: boolean, description: False while it has missed its heartbeats.}
        heartbeat_timeout_seconds: {$ref: "#/components/schemas/HeartbeatTimeout"}
        maintenance: {$ref: "#/components/schemas/Maintenance"}
        allocated: {$ref: "#/components/schemas/Resources"}
        offered: {$ref: "#/components/schemas/Resources"}
        available: {$ref: "#/components/schemas/Resources"}
        disabled:
          description: The disabled GPUs that no task uses. Absent if there are none.
          allOf: [{$ref: "#/components/schemas/Resources"}]
        disabled_gpus: {$ref: "#/components/schemas/DisabledGPUs"}
        reason: {type: string, description: "An operator's reason and those of the faults, joined by semicolons."}
        faults: {$ref: "#/components/schemas/Faults"}
        drain:
          description: Present beside `faults`. It has `active`, `disabled_gpus` and `reason` without them, as a `PATCH` sets them.
          type: object
          additionalProperties: false
          required: [active, disabled_gpus]
          properties:
            active: {type: boolean}
            disabled_gpus: {$ref: "#/components/schemas/DisabledGPUs"}
            reason: {$ref: "#/components/schemas/AgentReason"}
        runner: {$ref: "#/components/schemas/Runner"}
        clearing: {type: boolean, description: It takes no grants until the processes of commands that have ended are gone.}
        gpus_available:
          description: The free part of each GPU, by index, and 0 of a disabled one. Absent on an agent without GPUs.
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        gpus_offered:
          description: The part of each GPU that is on offer. Absent if none is.
          type: array
          items: {type: number, minimum: 0, maximum: 1}
        free_gpus: {type: integer, minimum: 0, description: "The whole GPUs that would take a task of any role, those on offer included. An agent that is held, or has no cpus or memory left, has none."}
        closed:
          description: Why it takes no grants, if so. It is inactive while it is drained or clearing.
          type: string
          enum: [inactive, unreachable, maintenance, whitelist]
        held_for: {type: array, description: The waiting tasks that hold it., items: {$ref: "#/components/schemas/TaskRef"}}
        principal: {type: string, description: "Who registered it, if the server had credentials then."}
        registered_at: {$ref: "#/components/schemas/Time"}
        warnings: {$ref: "#/components/schemas/Warnings"}
    AgentList:
      type: object
      additionalProperties: false
      required: [agents]
      properties:
        agents: {type: array, items: {$ref: "#/components/schemas/Agent"}}
        next: {$ref: "#/components/schemas/Next"}
        warnings: {$ref: "#/components/schemas/Warnings"}

    # Roles

    NewQuota:
      description: >-
        Scalars only. A map that is given replaces the old one, `{}` clears it, and one left out stays. A name such
        as `gpus@H100` counts the GPUs of agents whose attribute `gpu_model` is exactly that, unless an agent has a
        custom resource of that name. They count toward `gpus` too.
      type: object
      additionalProperties: false
      required: [role]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        guarantees: {$ref: "#/components/schemas/ResourcesInput"}
        limits: {$ref: "#/components/schemas/ResourcesInput"}
    Quota:
      description: Both cover the role's subtree. A resource without a limit is unlimited, and 0 is a real limit.
      type: object
      additionalProperties: false
      required: [role, guarantees, limits]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        guarantees: {$ref: "#/components/schemas/Scalars"}
        limits: {$ref: "#/components/schemas/Scalars"}
        warnings: {$ref: "#/components/schemas/Warnings"}
    QuotaList:
      type: object
      additionalProperties: false
      required: [quotas]
      properties:
        quotas: {type: array, items: {$ref: "#/components/schemas/Quota"}}
        next: {$ref: "#/components/schemas/Next"}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Warnings:
      description: In the reply to a change, one for each resource that is named and that no agent has, or for each agent whose host has GPUs in another agent too. Absent if there are none.
      type: array
      maxItems: 20
      items: {type: string}
    NewRules:
      description: >-
        House rules for the role's subtree. A field that is left out stays, and 0 or `{}` removes its rule. The
        nearest default and the strictest bound apply. A framework without a user counts as a user of its own.
      type: object
      additionalProperties: false
      required: [role]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        default_time_limit_seconds: {type: number, minimum: 0, maximum: 31536000, description: Given to a task that has no limit.}
        max_time_limit_seconds:
          description: A longer limit is 400. A task with neither a limit nor a default gets this.
          type: number
          minimum: 0
          maximum: 31536000
        limits_per_user:
          description: The most that one user holds. A submitted task waits for it, and an accept past it is 409.
          allOf: [{$ref: "#/components/schemas/ResourcesInput"}]
        max_waiting_tasks_per_user: {type: integer, minimum: 0, description: A submission past it is 409.}
    Rules:
      description: A role's own rules, without those of its ancestors. A number that is not set is absent.
      type: object
      additionalProperties: false
      required: [limits_per_user]
      properties:
        role:
          description: Absent within a role.
          allOf: [{$ref: "#/components/schemas/RoleName"}]
        default_time_limit_seconds: {type: number, minimum: 0.001}
        max_time_limit_seconds: {type: number, minimum: 0.001}
        limits_per_user: {$ref: "#/components/schemas/Scalars"}
        max_waiting_tasks_per_user: {type: integer, minimum: 1}
        warnings: {$ref: "#/components/schemas/Warnings"}
    RulesList:
      type: object
      additionalProperties: false
      required: [rules]
      properties:
        rules: {type: array, items: {$ref: "#/components/schemas/Rules"}}
        next: {$ref: "#/components/schemas/Next"}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Weight:
      description: A role's claim beside its siblings. Twice the weight earns twice the share.
      type: object
      additionalProperties: false
      required: [role, weight]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        weight: {type: number, minimum: 0.000001, maximum: 1000000}
    WeightList:
      type: object
      additionalProperties: false
      required: [weights]
      properties:
        weights: {type: array, items: {$ref: "#/components/schemas/Weight"}}
        next: {$ref: "#/components/schemas/Next"}
    Role:
      description: Amounts are over the role's subtree. `pending` is what waiting tasks ask for.
      type: object
      additionalProperties: false
      required: [role, weight, guarantees, limits, dominant_share, past_share, allocated, offered, pending, pending_tasks, reserved, consumed, frameworks, version]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        weight: {type: number}
        guarantees: {$ref: "#/components/schemas/Scalars"}
        limits: {$ref: "#/components/schemas/Scalars"}
        dominant_share:
          description: Its largest part of any of the cluster's resources, offers included, divided by its weight.
          type: number
          minimum: 0
        past_share:
          description: The same for what its tasks have held, as an average that fades with `usage_half_life`. 0 without one.
          type: number
          minimum: 0
        allocated: {$ref: "#/components/schemas/Scalars"}
        offered: {$ref: "#/components/schemas/Scalars"}
        pending: {$ref: "#/components/schemas/Scalars"}
        pending_tasks: {type: integer, minimum: 0}
        reserved: {$ref: "#/components/schemas/Scalars"}
        consumed:
          description: What counts against its quota, GPU models included. That is its reservations, and what its tasks use beyond them.
          allOf: [{$ref: "#/components/schemas/Scalars"}]
        rules: {$ref: "#/components/schemas/Rules"}
        frameworks: {type: array, items: {$ref: "#/components/schemas/ID"}}
        version: {$ref: "#/components/schemas/RoleVersion"}
    RoleVersion:
      description: Changes with a role's quota, weight and rules, and has no order. It is `unset` for a role that has none, or does not exist.
      type: string
      minLength: 1
    RolePatch:
      description: "`guarantees` and `limits` are as in a new quota."
      type: object
      additionalProperties: false
      properties:
        guarantees: {$ref: "#/components/schemas/ResourcesInput"}
        limits: {$ref: "#/components/schemas/ResourcesInput"}
        weight: {type: number, minimum: 0.000001, maximum: 1000000}
        if_version: {$ref: "#/components/schemas/RoleVersion"}
    RoleSettings:
      type: object
      additionalProperties: false
      required: [role, guarantees, limits, weight, version]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        guarantees: {$ref: "#/components/schemas/Scalars"}
        limits: {$ref: "#/components/schemas/Scalars"}
        weight: {type: number}
        version: {$ref: "#/components/schemas/RoleVersion"}
        warnings: {$ref: "#/components/schemas/Warnings"}
    RoleList:
      type: object
      additionalProperties: false
      required: [roles]
      properties:
        roles: {type: array, items: {$ref: "#/components/schemas/Role"}}
        next: {$ref: "#/components/schemas/Next"}

    # Frameworks

    RoleNames:
      type: array
      maxItems: 10000
      uniqueItems: true
      items: {$ref: "#/components/schemas/RoleName"}
    Mode:
      description: With `offers`, a framework launches tasks on offers. With `tasks`, it gets none and submits tasks.
      type: string
      enum: [offers, tasks]
      default: offers
    Capabilities:
      description: >-
        `GPU_RESOURCES` admits offers of agents with GPUs, and `REGION_AWARE` agents outside the server's region.
        The others have no effect.
      type: array
      uniqueItems: true
      items:
        type: string
        enum: [GPU_RESOURCES, REGION_AWARE, MULTI_ROLE, PARTITION_AWARE, RESERVATION_REFINEMENT, REVOCABLE_RESOURCES, SHARED_RESOURCES, TASK_KILLING_STATE]
    User:
      description: >-
        The person whose work it is. A new framework gets that of its principal, and only an admin may give it
        another, or none with `""`. Absent from a reply if there is none.
      type: string
      maxLength: 255
    NewFramework:
      description: Its `roles` default to `["*"]`.
      type: object
      additionalProperties: false
      required: [name]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        name: {type: string, minLength: 1, maxLength: 255}
        user: {$ref: "#/components/schemas/User"}
        roles: {$ref: "#/components/schemas/RoleNames"}
        mode: {$ref: "#/components/schemas/Mode"}
        suppressed_roles: {$ref: "#/components/schemas/RoleNames"}
        capabilities: {$ref: "#/components/schemas/Capabilities"}
        constraints: {$ref: "#/components/schemas/Constraints"}
        min_allocatable_resources:
          description: The least that is worth offering, in place of the server's. An offer must meet one alternative.
          oneOf:
            - {type: string, example: "cpus:1;mem:512|gpus:1"}
            - {type: object, example: {cpus: 1}}
            - {type: array, items: {$ref: "#/components/schemas/ResourcesInput"}}
        heartbeat_timeout_seconds: {$ref: "#/components/schemas/HeartbeatTimeout"}
    FrameworkPatch:
      description: What is given replaces the old value.
      type: object
      additionalProperties: false
      properties:
        active: {type: boolean, description: An inactive framework gets no new grants. Its tasks stay.}
        user: {$ref: "#/components/schemas/User"}
        roles: {$ref: "#/components/schemas/RoleNames"}
        mode: {$ref: "#/components/schemas/Mode"}
        capabilities: {$ref: "#/components/schemas/Capabilities"}
        constraints: {$ref: "#/components/schemas/Constraints"}
        name: {type: string, minLength: 1, maxLength: 255}
        suppressed_roles: {$ref: "#/components/schemas/RoleNames"}
        min_allocatable_resources:
          description: As at registration. Null goes back to the server's.
          nullable: true
          oneOf:
            - {type: string}
            - {type: object}
            - {type: array, items: {$ref: "#/components/schemas/ResourcesInput"}}
        heartbeat_timeout_seconds: {$ref: "#/components/schemas/HeartbeatTimeout"}
    RoleSelection:
      description: Some of the framework's roles. None means all.
      type: object
      additionalProperties: false
      properties:
        roles: {$ref: "#/components/schemas/RoleNames"}
    Framework:
      type: object
      additionalProperties: false
      required: [id, name, roles, mode, suppressed_roles, capabilities, constraints, active, allocated, offered, pending, pending_tasks, registered_at]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        name: {type: string}
        user: {$ref: "#/components/schemas/User"}
        roles: {$ref: "#/components/schemas/RoleNames"}
        mode: {$ref: "#/components/schemas/Mode"}
        suppressed_roles: {$ref: "#/components/schemas/RoleNames"}
        capabilities: {$ref: "#/components/schemas/Capabilities"}
        constraints: {$ref: "#/components/schemas/Constraints"}
        min_allocatable_resources: {type: string, example: "cpus:1;mem:512|gpus:1"}
        heartbeat_timeout_seconds: {$ref: "#/components/schemas/HeartbeatTimeout"}
        active: {type: boolean}
        allocated: {$ref: "#/components/schemas/Scalars"}
        offered: {$ref: "#/components/schemas/Scalars"}
        pending: {$ref: "#/components/schemas/Scalars"}
        pending_tasks: {type: integer, minimum: 0}
        principal: {type: string, description: "Who registered it, if the server had credentials then."}
        registered_at: {$ref: "#/components/schemas/Time"}
        completed_at: {$ref: "#/components/schemas/Time"}
    FrameworkList:
      type: object
      additionalProperties: false
      required: [frameworks]
      properties:
        frameworks: {type: array, items: {$ref: "#/components/schemas/Framework"}}
        next: {$ref: "#/components/schemas/Next"}
    Event:
      description: One event. The property is its name, and the value its data.
      type: object
      additionalProperties: false
      minProperties: 1
      maxProperties: 1
      properties:
        subscribed:
          description: The first event, with the offers that are open.
          type: object
          additionalProperties: false
          required: [framework_id, heartbeat_interval_seconds, offers]
          properties:
            framework_id: {$ref: "#/components/schemas/ID"}
            heartbeat_interval_seconds: {type: number}
            offers: {type: array, items: {$ref: "#/components/schemas/Offer"}}
        offers: {$ref: "#/components/schemas/OfferList"}
        rescind:
          description: An offer has expired or been taken back.
          type: object
          additionalProperties: false
          required: [offer_id]
          properties:
            offer_id: {type: string}
        inverse_offers: {$ref: "#/components/schemas/InverseOfferList"}
        rescind_inverse_offer:
          description: The window has gone, or the framework has no task left on the agent.
          type: object
          additionalProperties: false
          required: [inverse_offer_id]
          properties:
            inverse_offer_id: {type: string}
        update: {$ref: "#/components/schemas/Task"}
        heartbeat:
          description: Sent when the stream has been silent for the interval.
          type: object
          additionalProperties: false

    # Offers

    Offer:
      description: It has no `expires_at` on a server whose `offer_timeout` is 0.
      type: object
      additionalProperties: false
      required: [id, role, agent_id, hostname, attributes, resources, reserved]
      properties:
        id: {type: string, description: "Ids sort by age, and none is reused."}
        role: {$ref: "#/components/schemas/RoleName"}
        agent_id: {$ref: "#/components/schemas/ID"}
        hostname: {type: string}
        attributes: {$ref: "#/components/schemas/Pairs"}
        domain: {$ref: "#/components/schemas/Domain"}
        resources: {$ref: "#/components/schemas/Resources"}
        reserved: {$ref: "#/components/schemas/Reserved"}
        expires_at: {$ref: "#/components/schemas/Time"}
        unavailability: {$ref: "#/components/schemas/Window"}
    OfferList:
      type: object
      additionalProperties: false
      required: [offers]
      properties:
        offers: {type: array, items: {$ref: "#/components/schemas/Offer"}}
        next: {$ref: "#/components/schemas/Next"}
    InverseOffer:
      description: Asks a framework to move its tasks off an agent before its window.
      type: object
      additionalProperties: false
      required: [id, agent_id, hostname, unavailability]
      properties:
        id: {type: string}
        agent_id: {$ref: "#/components/schemas/ID"}
        hostname: {type: string}
        unavailability: {$ref: "#/components/schemas/Window"}
    InverseOfferList:
      type: object
      additionalProperties: false
      required: [inverse_offers]
      properties:
        inverse_offers: {type: array, items: {$ref: "#/components/schemas/InverseOffer"}}
    InverseOfferAnswer:
      type: object
      additionalProperties: false
      required: [accept]
      properties:
        accept: {type: boolean, description: Whether the framework means to leave in time.}
        refuse_seconds: {type: number, minimum: 0, default: 5, description: How long until it is asked again.}
    RefuseSeconds:
      description: How long the declined resources are kept from the framework. More than a year counts as a year.
      type: number
      minimum: 0
      default: 5
    Accept:
      type: object
      additionalProperties: false
      required: [offer_ids]
      properties:
        offer_ids: {type: array, minItems: 1, items: {type: string}, description: Offers of one agent and role.}
        tasks:
          type: array
          items:
            allOf:
              - {$ref: "#/components/schemas/NewTask"}
              - required: [id]
        refuse_seconds: {$ref: "#/components/schemas/RefuseSeconds"}
    Decline:
      type: object
      additionalProperties: false
      required: [offer_ids]
      properties:
        offer_ids: {type: array, items: {type: string}}
        refuse_seconds: {$ref: "#/components/schemas/RefuseSeconds"}
    Declined:
      type: object
      additionalProperties: false
      required: [declined]
      properties:
        declined: {type: integer, minimum: 0, description: How many of the offers were still open.}

    # Tasks

    TaskState:
      description: |
        - `TASK_PENDING`: submitted, and waiting.
        - `TASK_STAGING`: it has its resources.
        - `TASK_STARTING`, `TASK_RUNNING`: its client says so. Neither is required.
        - `TASK_KILLING`: preempted, past its time limit, stopped with its gang, or deleted with a grace period. It
          keeps its resources until its client reports an end or `kill_at` passes.
        - `TASK_UNREACHABLE`: its agent has missed its heartbeats. It keeps its grant, and its lease runs on.
        - `TASK_FINISHED`, `TASK_FAILED`, `TASK_KILLED`, `TASK_LOST`: ended for good, and its resources are free.
      type: string
      enum: [TASK_PENDING, TASK_STAGING, TASK_STARTING, TASK_RUNNING, TASK_KILLING, TASK_UNREACHABLE, TASK_FINISHED, TASK_FAILED, TASK_KILLED, TASK_LOST]
    Preemptible:
      description: The task may borrow what other roles are guaranteed, and is evicted when they want it back.
      type: boolean
      default: false
    Priority:
      description: Higher goes first, within the task's framework and role only.
      type: integer
      format: int32
      default: 0
    TimeLimitSeconds:
      description: >-
        How long the task may run, counted from its placement. Then it becomes `TASK_KILLING` with the reason
        `time_limit`, and has `preemption_grace` to end. Left out, it has no limit unless house rules give it one.
      type: number
      minimum: 0.001
      maximum: 31536000
    LeaseSeconds:
      description: >-
        The task becomes `TASK_LOST` after this long without a PATCH or an open `wait`, counted from its
        submission. With 0 it has no lease.
      type: number
      minimum: 0
      maximum: 31536000
    TaskName:
      description: For people. It need not be unique, and copies share it. At most 255 bytes.
      type: string
      maxLength: 255
    Heartbeat:
      type: object
      additionalProperties: false
      properties:
        renew:
          description: The tasks whose leases start afresh. One that has ended or is unknown is passed over.
          type: array
          items: {type: string}
    Command:
      description: >-
        What an agent runs for a submitted task, never through a shell. It has at most 256 KiB. Replies show it to the principal
        that submitted it and to admins, and events never. A reply with several tasks leaves out `env`, and commands past 16 MiB.
      type: object
      additionalProperties: false
      required: [argv]
      properties:
        argv: {type: array, minItems: 1, items: {type: string}}
        cwd: {type: string, description: An absolute path. Defaults to the account's home.}
        env: {type: object, additionalProperties: {type: string}}
        output:
          description: The file that the log is appended to, from `cwd`. `{id}` and `{index}` are replaced. Defaults to `allot-{id}.log`.
          type: string
    TasksBefore:
      description: >-
        Older tasks of the framework that must finish first. The id of a submission stands for all its copies. If one ends
        otherwise, the task is killed with the reason `dependency_failed`.
      type: array
      maxItems: 1000
      items: {type: string}
    Requeue:
      description: How often it is queued again, with its id and age, after an eviction or a lost machine. A gang is queued again whole.
      type: integer
      minimum: 0
      maximum: 100
    Outcome:
      type: object
      additionalProperties: false
      required: [tasks, left]
      properties:
        tasks: {type: integer, minimum: 1}
        left: {type: integer, minimum: 0, description: How many have not ended.}
        failure:
          description: The first that has ended otherwise than as `TASK_FINISHED`.
          allOf: [{$ref: "#/components/schemas/Task"}]
    NewTask:
      description: >-
        `role` is needed if the framework has several. A number for a range or set (`"ports": 2`) means any so
        many. `gpus` is whole, or below 1 to share one device.
      type: object
      additionalProperties: false
      required: [resources]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        role: {$ref: "#/components/schemas/RoleName"}
        resources: {$ref: "#/components/schemas/ResourcesInput"}
        reserved: {$ref: "#/components/schemas/ReservedInput"}
        preemptible: {$ref: "#/components/schemas/Preemptible"}
        priority: {$ref: "#/components/schemas/Priority"}
        labels: {$ref: "#/components/schemas/PairsInput"}
        constraints: {$ref: "#/components/schemas/Constraints"}
        time_limit_seconds: {$ref: "#/components/schemas/TimeLimitSeconds"}
        lease_seconds: {$ref: "#/components/schemas/LeaseSeconds"}
        name: {$ref: "#/components/schemas/TaskName"}
        command: {$ref: "#/components/schemas/Command"}
        after: {$ref: "#/components/schemas/TasksBefore"}
        requeue: {$ref: "#/components/schemas/Requeue"}
    Submission:
      description: One task, copies of one, or a list.
      oneOf:
        - type: object
          additionalProperties: false
          required: [resources]
          properties:
            id: {$ref: "#/components/schemas/ID"}
            role: {$ref: "#/components/schemas/RoleName"}
            resources: {$ref: "#/components/schemas/ResourcesInput"}
            reserved: {$ref: "#/components/schemas/ReservedInput"}
            preemptible: {$ref: "#/components/schemas/Preemptible"}
            priority: {$ref: "#/components/schemas/Priority"}
            labels: {$ref: "#/components/schemas/PairsInput"}
            constraints: {$ref: "#/components/schemas/Constraints"}
            time_limit_seconds: {$ref: "#/components/schemas/TimeLimitSeconds"}
            lease_seconds: {$ref: "#/components/schemas/LeaseSeconds"}
            name: {$ref: "#/components/schemas/TaskName"}
            command: {$ref: "#/components/schemas/Command"}
            after: {$ref: "#/components/schemas/TasksBefore"}
            requeue: {$ref: "#/components/schemas/Requeue"}
            count: {type: integer, minimum: 1, maximum: 100000, description: "Copies, named `<id>-0`, `<id>-1` and so on."}
            gang: {$ref: "#/components/schemas/Gang"}
            same: {$ref: "#/components/schemas/Same"}
            end_together: {$ref: "#/components/schemas/EndTogether"}
        - type: object
          additionalProperties: false
          required: [tasks]
          properties:
            tasks: {type: array, minItems: 1, items: {$ref: "#/components/schemas/NewTask"}}
            gang: {$ref: "#/components/schemas/Gang"}
            same: {$ref: "#/components/schemas/Same"}
            end_together: {$ref: "#/components/schemas/EndTogether"}
    Gang:
      description: The tasks are placed all together or not at all. Up to 10,000, alike in role, priority and preemptible.
      type: boolean
      default: false
    Same:
      description: For a gang. Attributes in which the agents of all its members have equal values.
      type: array
      maxItems: 8
      uniqueItems: true
      items: {type: string, minLength: 1, maxLength: 255}
      example: [rack, gpu_model]
    EndTogether:
      description: >-
        For a gang. When one member fails or is lost, the others become `TASK_KILLING` with the reason
        `gang_member_ended`, and have `preemption_grace` to end.
      type: boolean
      default: false
    DeletedTasks:
      type: object
      additionalProperties: false
      required: [deleted]
      properties:
        deleted: {type: integer, minimum: 0, description: "How many tasks it has ended, or given a nearer `kill_at`."}
    TaskPatch:
      description: With `if_state`, the call is 409 unless the task is in that state.
      type: object
      additionalProperties: false
      properties:
        state: {type: string, enum: [TASK_STARTING, TASK_RUNNING, TASK_FINISHED, TASK_FAILED, TASK_KILLED, TASK_LOST]}
        if_state: {$ref: "#/components/schemas/TaskState"}
        priority:
          description: The new priority of a waiting task, and of its whole gang. It keeps its age. That of a placed one cannot change (409).
          type: integer
          format: int32
        time_limit_seconds:
          description: >-
            The new limit, still counted from the placement; 0 removes it. That of a waiting task may change in
            any way. That of a placed one may be set or lowered, and only an admin may raise or remove it. That of a
            task that is being killed cannot change (409). House rules apply as they do to a submission.
          type: number
          minimum: 0
          maximum: 31536000
    Task:
      description: Its `resources` are what it asks for until it is placed, and then what it was granted.
      type: object
      additionalProperties: false
      required: [id, framework_id, role, version, state, resources, reserved, preemptible, priority, labels, constraints, gpu_indices, submitted_at, attempt]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        framework_id: {$ref: "#/components/schemas/ID"}
        role: {$ref: "#/components/schemas/RoleName"}
        user: {$ref: "#/components/schemas/User"}
        version:
          description: >-
            Rises with each change, also across restarts, so of two copies of a task the higher is the later. It does
            not count `hold_agent_id` and `lease_expires_at`.
          type: integer
          format: int64
          minimum: 0
        state: {$ref: "#/components/schemas/TaskState"}
        reason:
          description: Why Allot ended the task, or is ending it.
          type: string
          enum: [preempted, deleted, lease_expired, time_limit, gang_member_ended, agent_removed, framework_removed,
            agent_lost, dependency_failed, memory_limit, principal_removed]
        resources: {$ref: "#/components/schemas/Resources"}
        reserved: {$ref: "#/components/schemas/Reserved"}
        preemptible: {$ref: "#/components/schemas/Preemptible"}
        priority: {$ref: "#/components/schemas/Priority"}
        gang: {$ref: "#/components/schemas/Gang"}
        gang_id: {type: string, description: Shared by the members of one gang.}
        gang_rank: {type: integer, minimum: 0, description: "Its position in the submission, from 0."}
        gang_size: {type: integer, minimum: 1, description: How many were submitted together.}
        same: {$ref: "#/components/schemas/Same"}
        end_together: {$ref: "#/components/schemas/EndTogether"}
        labels: {$ref: "#/components/schemas/Pairs"}
        constraints: {$ref: "#/components/schemas/Constraints"}
        time_limit_seconds: {$ref: "#/components/schemas/TimeLimitSeconds"}
        lease_seconds: {$ref: "#/components/schemas/LeaseSeconds"}
        name: {$ref: "#/components/schemas/TaskName"}
        command: {$ref: "#/components/schemas/Command"}
        after: {$ref: "#/components/schemas/TasksBefore"}
        requeue: {$ref: "#/components/schemas/Requeue"}
        copy_of: {type: string, description: The id that was submitted with a `count`.}
        index: {type: integer, minimum: 0, description: Which copy it is.}
        blocked: {type: boolean, description: "It waits for other tasks, and takes no turn yet."}
        attempt: {type: integer, minimum: 1}
        earlier_attempts:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [agent_id, placed_at, ended_at, reason]
            properties:
              agent_id: {$ref: "#/components/schemas/ID"}
              placed_at: {$ref: "#/components/schemas/Time"}
              ended_at: {$ref: "#/components/schemas/Time"}
              reason: {type: string}
        has_command: {type: boolean, description: Only its agent reports on such a task once it is placed.}
        message: {type: string, description: "Why the command could not start, or why its agent stopped it. It is shown as the command is."}
        exit_code: {type: integer, description: "The command's, or 128 plus the signal that it died of. One that could not start has none."}
        agent_id: {$ref: "#/components/schemas/ID"}
        hostname: {type: string}
        gpu_indices: {type: array, items: {type: integer, minimum: 0}, description: Its devices on the agent.}
        hold_agent_id: {type: string, description: The agent that is being kept for it while it waits.}
        submitted_at: {$ref: "#/components/schemas/Time"}
        placed_at: {$ref: "#/components/schemas/Time"}
        deadline_at:
          description: When it reaches its time limit. Present once a task with a limit is placed.
          allOf: [{$ref: "#/components/schemas/Time"}]
        ended_at: {$ref: "#/components/schemas/Time"}
        kill_at: {$ref: "#/components/schemas/Time"}
        lease_expires_at: {$ref: "#/components/schemas/Time"}
    TaskList:
      type: object
      additionalProperties: false
      required: [tasks]
      properties:
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
        next: {$ref: "#/components/schemas/Next"}
    Queue:
      type: object
      additionalProperties: false
      required: [as_of, total, tasks]
      properties:
        as_of: {$ref: "#/components/schemas/Time"}
        total: {type: integer, minimum: 0, description: "How many tasks pass the filters, listed or not."}
        tasks: {type: array, items: {$ref: "#/components/schemas/QueuedTask"}}
    FoundTasks:
      type: object
      additionalProperties: false
      required: [total, tasks]
      properties:
        total: {type: integer, minimum: 0, description: "How many tasks match, listed or not."}
        tasks: {type: array, items: {$ref: "#/components/schemas/Task"}}
    QueueRows:
      type: object
      additionalProperties: false
      required: [as_of, total, tasks, rows]
      properties:
        as_of: {$ref: "#/components/schemas/Time"}
        total: {type: integer, minimum: 0, description: "How many rows there are, listed or not."}
        tasks: {type: integer, minimum: 0, description: How many tasks all those have.}
        rows: {type: array, items: {$ref: "#/components/schemas/QueueRow"}}
    QueueRow:
      description: >-
        The tasks of one gang and shape, or single tasks that agree in their framework, role, name, resources,
        constraints, priority, time limit, `preemptible` and the tasks that they wait for. The estimate is that of
        `first`, which is expected to start first.
      type: object
      additionalProperties: false
      required: [id, tasks, first, position, since, holds]
      properties:
        id: {type: string, description: It stays the same while tasks come and go.}
        tasks: {type: integer, minimum: 1}
        first: {$ref: "#/components/schemas/Task"}
        position: {$ref: "#/components/schemas/Position"}
        estimated_start_at: {$ref: "#/components/schemas/Time"}
        basis: {$ref: "#/components/schemas/Basis"}
        since:
          description: When the oldest was submitted.
          allOf: [{$ref: "#/components/schemas/Time"}]
        holds: {type: array, description: The agents that any of them hold., items: {$ref: "#/components/schemas/ID"}}
    Schedule:
      type: object
      additionalProperties: false
      required: [as_of, agents]
      properties:
        as_of: {$ref: "#/components/schemas/Time"}
        known_until:
          description: Present if the play ran out of time. It did not get further than this.
          allOf: [{$ref: "#/components/schemas/Time"}]
        agents: {type: array, items: {$ref: "#/components/schemas/AgentSchedule"}}
    AgentSchedule:
      description: The placed tasks come first, and then the waiting ones in the expected order of starting. Past the first 500, only those that hold the agent are listed.
      type: object
      additionalProperties: false
      required: [id, total, tasks]
      properties:
        id: {type: string}
        total: {type: integer, minimum: 0}
        tasks: {type: array, items: {$ref: "#/components/schemas/Stay"}}
    Stay:
      description: >-
        The time that a task spends on an agent, or is expected to. A time that is not known is absent, with its basis.
        A start that has happened has no basis. An end includes the grace. A task that holds the agent and is not
        expected to start there has no times and no GPUs.
      type: object
      additionalProperties: false
      required: [framework_id, id, role, state, resources, gpu_indices]
      properties:
        framework_id: {$ref: "#/components/schemas/ID"}
        id: {$ref: "#/components/schemas/ID"}
        name: {$ref: "#/components/schemas/TaskName"}
        role: {$ref: "#/components/schemas/RoleName"}
        user: {$ref: "#/components/schemas/User"}
        state: {$ref: "#/components/schemas/TaskState"}
        held: {type: boolean, description: It waits and holds this agent.}
        evicted: {type: boolean, description: "It is being evicted, or is expected to be."}
        resources: {$ref: "#/components/schemas/Resources"}
        gpu_indices: {type: array, items: {type: integer, minimum: 0}}
        start_at: {$ref: "#/components/schemas/Time"}
        start_basis: {$ref: "#/components/schemas/Basis"}
        end_at: {$ref: "#/components/schemas/Time"}
        end_basis: {$ref: "#/components/schemas/Basis"}
    TaskRef:
      type: object
      additionalProperties: false
      required: [framework_id, id]
      properties:
        framework_id: {$ref: "#/components/schemas/ID"}
        id: {$ref: "#/components/schemas/ID"}
    QueuedTask:
      description: A task without an estimate has neither `estimated_start_at` nor `basis`.
      type: object
      additionalProperties: false
      required: [framework_id, id, role, position]
      properties:
        framework_id: {$ref: "#/components/schemas/ID"}
        id: {$ref: "#/components/schemas/ID"}
        role: {$ref: "#/components/schemas/RoleName"}
        user: {$ref: "#/components/schemas/User"}
        position: {$ref: "#/components/schemas/Position"}
        estimated_start_at: {$ref: "#/components/schemas/Time"}
        basis: {$ref: "#/components/schemas/Basis"}
    Position:
      description: The task's place among all waiting tasks, in the expected order of starting.
      type: integer
      minimum: 1
    Basis:
      description: >-
        `limits` if every end that the estimate counts on is a time limit, and `guesses` if some are guessed from
        how long recent tasks ran.
      type: string
      enum: [limits, guesses]
    Explanation:
      description: Only a waiting task has a `position`, and only one with an estimate `estimated_start_at` and `basis`.
      type: object
      additionalProperties: false
      required: [summary, reasons]
      properties:
        summary: {type: string, minLength: 1}
        reasons:
          description: The deciding reason comes first. Empty if nothing is in the way.
          type: array
          items: {$ref: "#/components/schemas/Reason"}
        position: {$ref: "#/components/schemas/Position"}
        estimated_start_at: {$ref: "#/components/schemas/Time"}
        basis: {$ref: "#/components/schemas/Basis"}
    Reason:
      type: object
      additionalProperties: false
      required: [code, detail, agents]
      properties:
        code:
          type: string
          enum:
            - no_agents
            - too_large # no agent could ever fit it
            - fragmented # enough is free, but not on one agent or one GPU
            - cluster_full
            - quota_limit
            - user_limit
            - kept_for_gpus
            - guarantee_headroom
            - reserved_for_other_role
            - constraint
            - gpu_filter
            - region
            - whitelist
            - maintenance
            - below_minimum
            - declined
            - suppressed
            - inactive
            - held_for_other_task
            - gang
            - behind_in_fair_order
            - no_runner # no agent runs its command
            - dependency
        detail: {type: string, minLength: 1, description: "The numbers, and what would change the answer."}
        role: {$ref: "#/components/schemas/RoleName"}
        resource: {type: string}
        agents: {type: integer, minimum: 0, description: How many agents it rules out.}

    # Reports

    Usage:
      type: object
      additionalProperties: false
      required: [groups]
      properties:
        groups: {type: array, items: {$ref: "#/components/schemas/UsageGroup"}}
    UsageGroup:
      description: Its `key` has a value for each name in `group_by`, which is empty where a task has none.
      type: object
      additionalProperties: false
      required: [key, tasks, resources]
      properties:
        key: {$ref: "#/components/schemas/Pairs"}
        tasks: {type: integer, minimum: 1}
        resources: {$ref: "#/components/schemas/Scalars"}
    UsageHistory:
      type: object
      additionalProperties: false
      required: [groups]
      properties:
        groups: {type: array, items: {$ref: "#/components/schemas/UsageHistoryGroup"}}
    UsageHistoryGroup:
      type: object
      additionalProperties: false
      required: [key, resource_seconds]
      properties:
        key: {$ref: "#/components/schemas/Pairs"}
        resource_seconds: {$ref: "#/components/schemas/Scalars"}
    Shares:
      type: object
      additionalProperties: false
      required: [as_of, total, roles]
      properties:
        as_of: {$ref: "#/components/schemas/Time"}
        total: {type: integer, minimum: 0, description: "How many roles pass the filter, listed or not."}
        roles: {type: array, items: {$ref: "#/components/schemas/RoleShare"}}
    RoleShare:
      description: >-
        `due` is what the role's subtree would hold if today's running and waiting tasks were placed afresh, as
        what-if's `settled` is. The rest is as in a role.
      type: object
      additionalProperties: false
      required: [role, allocated, due, pending, dominant_share, past_share]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        allocated: {$ref: "#/components/schemas/Scalars"}
        due: {$ref: "#/components/schemas/Scalars"}
        pending: {$ref: "#/components/schemas/Scalars"}
        dominant_share: {type: number, minimum: 0}
        past_share: {type: number, minimum: 0}
    WhatIf:
      type: object
      additionalProperties: false
      properties:
        quotas: {type: array, items: {$ref: "#/components/schemas/NewQuota"}}
        weights: {type: array, items: {$ref: "#/components/schemas/Weight"}}
        rules: {type: array, items: {$ref: "#/components/schemas/NewRules"}}
        add_agents: {type: array, items: {$ref: "#/components/schemas/NewAgent"}}
        remove_agents: {type: array, items: {$ref: "#/components/schemas/ID"}}
        tasks: {type: array, items: {$ref: "#/components/schemas/WhatIfTask"}}
    WhatIfTask:
      description: One task or copies of one, as they would be submitted.
      type: object
      additionalProperties: false
      required: [framework_id, resources]
      properties:
        framework_id: {$ref: "#/components/schemas/ID"}
        id: {$ref: "#/components/schemas/ID"}
        role: {$ref: "#/components/schemas/RoleName"}
        resources: {$ref: "#/components/schemas/ResourcesInput"}
        reserved: {$ref: "#/components/schemas/ReservedInput"}
        preemptible: {$ref: "#/components/schemas/Preemptible"}
        priority: {$ref: "#/components/schemas/Priority"}
        labels: {$ref: "#/components/schemas/PairsInput"}
        constraints: {$ref: "#/components/schemas/Constraints"}
        time_limit_seconds: {$ref: "#/components/schemas/TimeLimitSeconds"}
        lease_seconds: {$ref: "#/components/schemas/LeaseSeconds"}
        name: {$ref: "#/components/schemas/TaskName"}
        command: {$ref: "#/components/schemas/Command"}
        requeue: {$ref: "#/components/schemas/Requeue"}
        count: {type: integer, minimum: 1, maximum: 100000}
        gang: {$ref: "#/components/schemas/Gang"}
        same: {$ref: "#/components/schemas/Same"}
        end_together: {$ref: "#/components/schemas/EndTogether"}
    Forecast:
      description: "`preempted` is the tasks that the next run would evict."
      type: object
      additionalProperties: false
      required: [roles, preempted]
      properties:
        roles: {type: array, items: {$ref: "#/components/schemas/RoleForecast"}}
        preempted: {type: array, items: {$ref: "#/components/schemas/Task"}}
    RoleForecast:
      description: >-
        `settled` is where today's running and waiting tasks would stand if placed afresh under the change, and
        `settled_without` is the same without it. The difference of the two is the change's own effect.
      type: object
      additionalProperties: false
      required: [role, current, next_run, settled, settled_without]
      properties:
        role: {$ref: "#/components/schemas/RoleName"}
        current: {$ref: "#/components/schemas/Standing"}
        next_run: {$ref: "#/components/schemas/Standing"}
        settled: {$ref: "#/components/schemas/Standing"}
        settled_without: {$ref: "#/components/schemas/Standing"}
    Standing:
      type: object
      additionalProperties: false
      required: [allocated, dominant_share, pending_tasks]
      properties:
        allocated: {$ref: "#/components/schemas/Scalars"}
        dominant_share: {type: number, minimum: 0}
        pending_tasks: {type: integer, minimum: 0}

    # Service

    Run:
      type: object
      additionalProperties: false
      required: [offers, placed, duration_ms]
      properties:
        offers: {type: integer, minimum: 0, description: Offers made.}
        placed: {type: integer, minimum: 0, description: Submitted tasks placed.}
        duration_ms: {type: number, minimum: 0}
    Config:
      description: Each setting by name. A length of time is text, and a setting that is unset is empty.
      type: object
      additionalProperties:
        oneOf: [{type: string}, {type: integer}, {type: boolean}, {type: array, items: {type: string}}]
      example: {port: 5050, allocation_interval: 1s, publish_per_framework_metrics: true}
    ConfigPatch:
      type: object
      additionalProperties: false
      properties:
        publish_per_framework_metrics: {type: boolean, nullable: true}
        log_level: {type: string, nullable: true, enum: [debug, info, warn, error, null]}
    Reload:
      type: object
      additionalProperties: false
      required: [changed, ignored, overridden]
      properties:
        changed: {type: array, items: {type: string}, description: The settings that now have another value.}
        ignored: {type: array, items: {type: string}, description: The settings whose new value takes a restart.}
        overridden:
          type: array
          items: {type: string}
          description: The settings whose value in the file is hidden by an override, a flag or a variable.
    Caller:
      type: object
      additionalProperties: false
      required: [access, roles, manages]
      properties:
        principal: {type: string}
        access: {type: string, enum: [read, framework, agent, admin]}
        agent: {type: string, description: "The id of its agent, if the principal is a machine."}
        user: {$ref: "#/components/schemas/User"}
        roles:
          description: The tops of the subtrees in which it may register frameworks. An admin may in all.
          type: array
          items: {$ref: "#/components/schemas/RoleName"}
        manages:
          description: The tops of the subtrees that it leads.
          type: array
          items: {$ref: "#/components/schemas/RoleName"}
    Snapshot:
      type: object
      additionalProperties: {type: number}
      example: {allocator/mesos/allocation_runs: 12, allocator/mesos/roles/eng/shares/dominant: 0.25}
    Status:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: string, enum: [ok, ready]}
    Version:
      type: object
      additionalProperties: false
      required: [version, go_version]
      properties:
        version: {type: string}
        git_sha: {type: string, description: Present if it was built in a git checkout.}
        go_version: {type: string}
