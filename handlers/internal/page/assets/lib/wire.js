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
 * @property {number[]} disabled_gpus
 * @property {string} [reason]
 * @property {boolean} active
 * @property {boolean} reachable
 * @property {{start: string, duration_seconds?: number}} [maintenance]
 */

/**
 * @typedef {object} Framework
 * @property {string} id
 * @property {string} name
 * @property {string} [user]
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
 * @property {number} priority
 * @property {Record<string, string>} labels
 * @property {object[]} constraints
 * @property {string} [agent_id]
 * @property {string} [hostname]
 * @property {string} [hold_agent_id]
 * @property {number[]} gpu_indices
 * @property {string} submitted_at
 * @property {string} [placed_at]
 * @property {string} [ended_at]
 */

/** @typedef {{summary: string, reasons: {code: string, detail: string, agents: number}[]}} Explanation */

export {};
