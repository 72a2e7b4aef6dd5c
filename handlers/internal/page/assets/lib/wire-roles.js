// The parts of openapi.yaml that the page reads of roles and callers.

/** @import {Scalars, Task} from "./wire.js" */

/**
 * @typedef {object} Role
 * @property {string} role
 * @property {number} weight
 * @property {number} dominant_share
 * @property {number} past_share
 * @property {Scalars} guarantees
 * @property {Scalars} limits
 * @property {Scalars} consumed
 * @property {Scalars} allocated
 * @property {Scalars} offered
 * @property {number} pending_tasks
 * @property {Rules} [rules]
 * @property {string} version
 */

/** @typedef {{default_time_limit_seconds?: number, max_time_limit_seconds?: number, limits_per_user: Scalars, max_waiting_tasks_per_user?: number}} Rules */
/** @typedef {Pick<Role, "role" | "weight" | "guarantees" | "limits"> & {version?: string, warnings?: string[]}} Settings */
/** @typedef {{role: string, allocated: Scalars, due: Scalars}} Share */
/** @typedef {{principal?: string, access: "read" | "framework" | "agent" | "admin", user?: string, manages: string[]}} Caller */
/** @typedef {{key: {day: string, role: string}, resource_seconds: Scalars}} UsageGroup */
/** @typedef {{allocated: Scalars, dominant_share: number, pending_tasks: number}} Position */
/** @typedef {{role: string, current: Position, settled: Position, settled_without: Position}} Outlook */
/** @typedef {{roles: Outlook[], preempted: Task[]}} Forecast */

export {};
