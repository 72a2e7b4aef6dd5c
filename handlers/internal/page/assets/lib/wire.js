// The parts of openapi.yaml that the page reads of agents, frameworks and tasks.

/** @typedef {Record<string, number | undefined>} Scalars */
/** @typedef {Record<string, number | string | string[] | undefined>} Resources */

/**
 * @typedef {object} Agent
 * @property {string} id
 * @property {string} hostname
 * @property {Resources} resources
 * @property {Resources} allocated
 * @property {Resources} offered
 * @property {Record<string, Resources>} reserved
 * @property {Record<string, string>} attributes
 * @property {number[]} [gpus_available]
 * @property {number[]} [gpus_offered]
 * @property {number} free_gpus
 * @property {number[]} disabled_gpus
 * @property {string} [reason]
 * @property {boolean} active
 * @property {boolean} reachable
 * @property {"inactive" | "unreachable" | "maintenance" | "whitelist"} [closed]
 * @property {{start: string, duration_seconds?: number}} [maintenance]
 * @property {TaskRef[]} [held_for]
 * @property {{gpu?: number, reason: string}[]} [faults]
 * @property {Drain} [drain]
 * @property {{user?: string}} [runner]
 * @property {boolean} [clearing]
 */

/** @typedef {{active: boolean, disabled_gpus: number[], reason?: string}} Drain */

/**
 * @typedef {object} Framework
 * @property {string} id
 * @property {string} name
 * @property {string} [user]
 * @property {string} [principal]
 * @property {string[]} roles
 * @property {string[]} suppressed_roles
 * @property {"offers" | "tasks"} mode
 * @property {boolean} active
 * @property {Scalars} allocated
 * @property {Scalars} offered
 * @property {number} pending_tasks
 */

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} [name]
 * @property {string} framework_id
 * @property {string} role
 * @property {string} [user]
 * @property {string} state
 * @property {string} [reason]
 * @property {Resources} resources
 * @property {boolean} preemptible
 * @property {string} [gang_id]
 * @property {number} [gang_rank]
 * @property {number} [gang_size]
 * @property {string[]} [same]
 * @property {boolean} [end_together]
 * @property {string} [copy_of]
 * @property {string[]} [after]
 * @property {boolean} [blocked]
 * @property {number} [requeue]
 * @property {number} attempt
 * @property {{agent_id: string, placed_at: string, ended_at: string, reason: string}[]} [earlier_attempts]
 * @property {boolean} [has_command]
 * @property {{argv: string[], cwd?: string}} [command]
 * @property {number} [exit_code]
 * @property {string} [message]
 * @property {number} [time_limit_seconds]
 * @property {number} priority
 * @property {Record<string, string>} labels
 * @property {{attribute: string, op: string, values?: string[]}[]} constraints
 * @property {string} [agent_id]
 * @property {string} [hostname]
 * @property {string} [hold_agent_id]
 * @property {number[]} gpu_indices
 * @property {string} submitted_at
 * @property {string} [placed_at]
 * @property {string} [deadline_at]
 * @property {string} [kill_at]
 * @property {string} [ended_at]
 */

/**
 * @typedef {object} Stay
 * @property {string} id
 * @property {string} [name]
 * @property {string} framework_id
 * @property {string} role
 * @property {string} [user]
 * @property {string} state
 * @property {boolean} [held]
 * @property {Resources} resources
 * @property {number[]} gpu_indices
 * @property {string} [start_at]
 * @property {Basis} [start_basis]
 * @property {string} [end_at]
 * @property {Basis} [end_basis]
 * @property {boolean} [evicted]
 */

/** @typedef {{framework_id: string, id: string}} TaskRef */
/** @typedef {"limits" | "guesses"} Basis */
/** @typedef {{position?: number, estimated_start_at?: string, basis?: Basis}} Estimate */
/** @typedef {Estimate & {summary: string, reasons: {code: string, detail: string, agents: number}[]}} Explanation */
/** @typedef {{total: number, tasks: Task[]}} FoundTasks */
/** @typedef {{total: number, tasks: (TaskRef & Estimate)[]}} Queue */
/** @typedef {Estimate & {id: string, tasks: number, first: Task, since: string, holds: string[]}} QueueRow */
/** @typedef {{total: number, tasks: number, rows: QueueRow[]}} QueueRows */
/** @typedef {{tasks: number, left: number, failure?: Task}} Outcome */
/** @typedef {{id: string, total: number, tasks: Stay[]}} AgentSchedule */

export {};
