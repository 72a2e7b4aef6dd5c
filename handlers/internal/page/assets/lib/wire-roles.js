// The parts of openapi.yaml that the page reads of roles and callers.

/** @import {Scalars, Task} from "./wire.js" */

/**
 * @typedef {object} Role
 * @property {string} role
 * @property {number} weight
 * @property {number} dominant_share
 * @property {Scalars} guarantees
 * @property {Scalars} limits
 * @property {Scalars} consumed
 * @property {Scalars} allocated
 * @property {Scalars} offered
 * @property {number} pending_tasks
 */

/** @typedef {{principal?: string, access: "read" | "framework" | "agent" | "admin", user?: string, manages: string[]}} Caller */
/** @typedef {{key: {day: string, role: string}, resource_seconds: Scalars}} UsageGroup */
/** @typedef {{allocated: Scalars, dominant_share: number, pending_tasks: number}} Standing */
/** @typedef {{role: string, current: Standing, next_run: Standing, settled: Standing}} Outlook */
/** @typedef {{roles: Outlook[], preempted: Task[]}} Forecast */

export {};
