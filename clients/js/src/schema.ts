// Generated from the agent's OpenAPI schema by `make js-types`. Do not edit.

export interface paths {
    "/choose": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Choose
         * @description Pick an arm to show.
         */
        post: operations["choose_choose_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/observe": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Observe
         * @description Report how one decision did. Always safe to retry.
         */
        post: operations["observe_observe_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/choose/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Choose Batch
         * @description Many chooses, over any experiments. A failed item leaves the others counted.
         */
        post: operations["choose_batch_choose_batch_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/observe/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Observe Batch
         * @description Many observes, over any experiments. A failed item leaves the others counted.
         */
        post: operations["observe_batch_observe_batch_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/rank": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Rank
         * @description Pick a list of distinct arms, best first, in an experiment with positions.
         */
        post: operations["rank_rank_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/rank/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Rank Batch
         * @description Many lists, over any experiments. A failed item leaves the others counted.
         */
        post: operations["rank_batch_rank_batch_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/experiments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List Experiments
         * @description In the order of their names. Pass `next_cursor` as `cursor` for the next page.
         */
        get: operations["list_experiments_experiments_get"];
        put?: never;
        /** Create Experiment */
        post: operations["create_experiment_experiments_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/experiments/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Inspect Experiment */
        get: operations["inspect_experiment_experiments__name__get"];
        put?: never;
        post?: never;
        /** Delete Experiment */
        delete: operations["delete_experiment_experiments__name__delete"];
        options?: never;
        head?: never;
        /**
         * Update Experiment
         * @description Change the fields given and keep all counts. Arms are added, updated or removed by name.
         */
        patch: operations["update_experiment_experiments__name__patch"];
        trace?: never;
    };
    "/experiments/{name}/history": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Experiment History
         * @description Cumulative counts and posteriors, oldest first. Repeat `arm` to keep only some arms.
         */
        get: operations["experiment_history_experiments__name__history_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/experiments/{name}/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Experiment Events
         * @description Oldest first. With `next_cursor` or any event's id as `cursor`, those after it.
         */
        get: operations["experiment_events_experiments__name__events_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/experiments/{name}/explain": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Explain
         * @description Each arm's share and belief for one context. It makes no decision.
         */
        post: operations["explain_experiments__name__explain_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/experiments/{name}/segments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Segments
         * @description Each arm's counts by the values of one feature.
         */
        get: operations["segments_experiments__name__segments_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/policies": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * List Policies
         * @description Every policy, with a JSON Schema of its parameters.
         */
        get: operations["list_policies_policies_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/plan": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Plan
         * @description Exact values over a finite horizon, for the optimal order or for a given policy.
         */
        post: operations["plan_plan_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Health
         * @description The process is up.
         */
        get: operations["health_healthz_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Readiness
         * @description The store takes writes. `durable` is null if it will not say how it keeps them.
         */
        get: operations["readiness_readyz_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/ofrep/v1/evaluate/flags/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Evaluate Flag
         * @description Choose an arm for an OpenFeature provider.
         */
        post: operations["evaluate_flag_ofrep_v1_evaluate_flags__name__post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/ofrep/v1/evaluate/flags": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Evaluate Flags
         * @description Choose an arm in each experiment that the context lists, for a browser's provider.
         */
        post: operations["evaluate_flags_ofrep_v1_evaluate_flags_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/experiments/{name}/log": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Read Log
         * @description One row for each decision that is still kept, oldest first.
         */
        get: operations["read_log_experiments__name__log_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/units/erase": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /**
         * Erase Unit
         * @description Remove a unit's id and context from every experiment. Counts stay. Safe to retry.
         */
        post: operations["erase_unit_units_erase_post"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Metrics
         * @description Prometheus's text format. It answers even when the store does not.
         *
         *     The experiments are those whose names start with `prefix` and come after `cursor`.
         */
        get: operations["metrics_metrics_get"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** Amount */
        Amount: {
            /** Total */
            total: number;
            /** Counted */
            counted: number;
            /** Capped */
            capped: number;
        };
        /** Arm */
        Arm: {
            /** Name */
            name: string;
            prior?: components["schemas"]["Prior"] | null;
            imported?: components["schemas"]["Imported"] | null;
            /** Payload */
            payload?: unknown;
            /**
             * Active
             * @description Default: `true`.
             * @example true
             */
            active?: boolean | null;
            /**
             * Expires At
             * @description When it is to be removed.
             */
            expires_at?: string | Date | null;
        };
        /** ArmChange */
        ArmChange: {
            /** Name */
            name: string;
            prior?: components["schemas"]["Prior"] | null;
            imported?: components["schemas"]["Imported"] | null;
            /** Payload */
            payload?: unknown;
            /**
             * Active
             * @description Default: `true`.
             * @example true
             */
            active?: boolean | null;
            /**
             * Expires At
             * @description When it is to be removed.
             */
            expires_at?: string | Date | null;
            /**
             * Removed
             * @description Remove the arm, and all its counts.
             */
            removed?: boolean | null;
        };
        /** ArmCounts */
        ArmCounts: {
            /** Name */
            name: string;
            /** Decisions */
            decisions: number;
            /** Successes */
            successes: number;
            /** Failures */
            failures: number;
            /** Pending */
            pending: number;
            /** Expired */
            expired: number;
            /** Cancelled */
            cancelled: number;
            amount?: components["schemas"]["Amount"] | null;
            /** Active */
            active: boolean | null;
        };
        /** ArmState */
        ArmState: {
            /** Name */
            name: string;
            prior?: components["schemas"]["Prior"] | null;
            imported?: components["schemas"]["Imported"] | null;
            /** Payload */
            payload?: unknown;
            /** Active */
            active: boolean | null;
            /**
             * Expires At
             * @description When it is to be removed.
             */
            expires_at?: string | null;
            /** Decisions */
            decisions: number;
            /** Successes */
            successes: number;
            /** Failures */
            failures: number;
            /** Pending */
            pending: number;
            /** Expired */
            expired: number;
            /** Cancelled */
            cancelled: number;
            amount?: components["schemas"]["Amount"] | null;
            belief: components["schemas"]["Belief"];
            posterior: components["schemas"]["Posterior"];
            /** Probability Best */
            probability_best: number;
            /** Expected Loss */
            expected_loss: number;
            /** Share */
            share: number;
            /** Rate */
            rate: number | null;
            /** Period Weighted Rate */
            period_weighted_rate: number | null;
            versus_control: components["schemas"]["Gain"] | null;
            /** Harms */
            harms?: components["schemas"]["Harm"][] | null;
            /** Dropped By */
            dropped_by?: string | null;
        };
        /**
         * Auto
         * @description Try each arm by how plausibly it leads, under a prior learned from all the arms.
         */
        Auto: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "auto";
        };
        /**
         * BayesGreedy
         * @description Choose the highest posterior mean.
         */
        BayesGreedy: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "bayes_greedy";
        };
        /**
         * BayesUcb
         * @description Choose the highest posterior quantile at 1 − delta.
         */
        "BayesUcb-Input": {
            /**
             * Name
             * @constant
             */
            name: "bayes_ucb";
            /** Delta */
            delta?: number | null;
        };
        /**
         * BayesUcb
         * @description Choose the highest posterior quantile at 1 − delta.
         */
        "BayesUcb-Output": {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "bayes_ucb";
            /** Delta */
            delta: number | null;
        };
        /** Belief */
        Belief: {
            /** Mean */
            mean: number;
            /** Low */
            low: number;
            /** High */
            high: number;
            /** Probability Best */
            probability_best: number;
            /** Expected Loss */
            expected_loss: number;
        };
        /** BulkContext */
        BulkContext: {
            /**
             * Targetingkey
             * @description The unit. Of the other attributes, only the features count.
             */
            targetingKey: string;
            /**
             * Experiments
             * @description Those to evaluate. Each makes a decision. Default: `[]`.
             * @example []
             */
            experiments?: string[];
        };
        /** BulkEvaluationRequest */
        BulkEvaluationRequest: {
            context: components["schemas"]["BulkContext"];
        };
        /** Catalogue */
        Catalogue: {
            /** Policies */
            policies: components["schemas"]["PolicyEntry"][];
        };
        /** Choose */
        Choose: {
            /** Experiment */
            experiment: string;
            /**
             * Unit
             * @description A visitor or request id.
             */
            unit?: string | number | bigint | null;
            /** Eligible */
            eligible?: string[] | null;
            /**
             * Context
             * @description A value for any of the experiment's features.
             */
            context?: {
                [key: string]: unknown;
            } | null;
            /**
             * Previous Unit
             * @description If the unit has no decision, it gets this one's.
             */
            previous_unit?: string | number | bigint | null;
        };
        /** ChooseBatch */
        ChooseBatch: {
            /** Requests */
            requests: components["schemas"]["Choose"][];
        };
        /** Context */
        Context: {
            /**
             * Targetingkey
             * @description The unit. Of the other attributes, only the features count.
             */
            targetingKey: string;
        };
        /** Decision */
        Decision: {
            /** Decision Id */
            decision_id: string;
            /** Experiment */
            experiment: string;
            /** Arm */
            arm: string;
            /** Payload */
            payload: unknown;
            /** Propensity */
            propensity: number;
            /** Expires At */
            expires_at: string;
            /** Repeat */
            repeat: boolean;
            /** Position */
            position?: number;
        };
        /** Decisions */
        Decisions: {
            /** Results */
            results: (components["schemas"]["Decision"] | components["schemas"]["Refusal"])[];
        };
        /**
         * EpsilonGreedy
         * @description Choose the highest observed rate, but spread a share epsilon evenly over all arms.
         */
        "EpsilonGreedy-Input": {
            /**
             * Name
             * @enum {string}
             */
            name: "epsilon_greedy" | "epsilon_0_1";
            /**
             * Epsilon
             * @description The share that explores. Default: `0.1`.
             * @example 0.1
             */
            epsilon?: number;
        };
        /**
         * EpsilonGreedy
         * @description Choose the highest observed rate, but spread a share epsilon evenly over all arms.
         */
        "EpsilonGreedy-Output": {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "epsilon_greedy";
            /**
             * Epsilon
             * @description The share that explores.
             * @default 0.1
             */
            epsilon: number;
        };
        /** Erase */
        Erase: {
            /** Unit */
            unit: string | number | bigint;
        };
        /** Erased */
        Erased: {
            /**
             * Experiments
             * @description Those that had something of the unit.
             */
            experiments: string[];
        };
        /** @enum {string} */
        ErrorCode: "unauthorized" | "forbidden" | "not_found" | "unknown_experiment" | "unknown_decision" | "method_not_allowed" | "experiment_exists" | "conflicting_reward" | "arm_mismatch" | "no_eligible_arm" | "decision_expired" | "changed_meanwhile" | "too_large" | "invalid_request" | "problem_too_large" | "internal_error" | "store_unavailable" | "overloaded" | "experiment_damaged";
        /** Evaluation */
        Evaluation: {
            /** Key */
            key: string;
            /** Value */
            value: unknown;
            /** Variant */
            variant: string;
            /**
             * Reason
             * @constant
             */
            reason: "SPLIT";
            metadata: components["schemas"]["Metadata"];
        };
        /** EvaluationFailure */
        EvaluationFailure: {
            /** Key */
            key: string;
            /** Errorcode */
            errorCode: string;
            /** Errordetails */
            errorDetails: string;
        };
        /** EvaluationRequest */
        EvaluationRequest: {
            context: components["schemas"]["Context"];
        };
        /** Evaluations */
        Evaluations: {
            /** Flags */
            flags: (components["schemas"]["Evaluation"] | components["schemas"]["EvaluationFailure"])[];
        };
        /** Event */
        Event: {
            /** Id */
            id: string;
            /**
             * Time
             * Format: date-time
             */
            time: string;
            /**
             * Type
             * @enum {string}
             */
            type: "created" | "changed" | "verdict" | "arm_dropped" | "guardrail_breached" | "rate_shifted" | "warning" | "finished";
            /** Actor */
            actor: string;
            /** Text */
            text: string;
            /** Detail */
            detail: {
                [key: string]: unknown;
            };
        };
        /** Events */
        Events: {
            /** Events */
            events: components["schemas"]["Event"][];
            /** Next Cursor */
            next_cursor: string | null;
        };
        /** Explain */
        Explain: {
            /**
             * Context
             * @description A value for any of the experiment's features.
             */
            context?: {
                [key: string]: unknown;
            } | null;
            /** Eligible */
            eligible?: string[] | null;
        };
        /** ExplainedArm */
        ExplainedArm: {
            /** Name */
            name: string;
            /** Share */
            share: number;
            belief: components["schemas"]["Belief"];
        };
        /** Explanation */
        Explanation: {
            /** Arms */
            arms: components["schemas"]["ExplainedArm"][];
        };
        /** Failure */
        Failure: {
            /** @description Later versions may add codes. */
            code: components["schemas"]["ErrorCode"];
            /** Message */
            message: string;
        };
        /** FeatureState */
        FeatureState: {
            /** Name */
            name: string;
            /**
             * Type
             * @enum {string}
             */
            type: "category" | "number" | "vector";
            /** Importance */
            importance: number;
            /** Gain */
            gain: number;
        };
        /** Gain */
        Gain: {
            /** Relative */
            relative?: number | null;
            /** Low */
            low?: number | null;
            /** High */
            high?: number | null;
        };
        /**
         * Greedy
         * @description Choose the arm with the highest observed rate.
         */
        Greedy: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "greedy";
        };
        /** Group */
        Group: {
            /** Trials */
            trials: number;
            /** Successes */
            successes: number;
            /** Rate */
            rate: number | null;
            /** Counted */
            counted?: number | null;
            /** Mean */
            mean?: number | null;
        };
        /** Guardrail */
        Guardrail: {
            /** Name */
            name: string;
            /**
             * Cap
             * @description The most that one decision's harm counts for. Default: `1.0`.
             * @example 1
             */
            cap?: number;
            /**
             * Tolerance
             * @description How much more than the control's, as in 0.1. Default: `0.1`.
             * @example 0.1
             */
            tolerance?: number;
        };
        /** Harm */
        Harm: {
            /** Name */
            name: string;
            /** Trials */
            trials: number;
            /** Harmed */
            harmed: number;
            /** Total */
            total: number;
            /** Counted */
            counted: number;
            /** Capped */
            capped: number;
            /** Mean */
            mean: number | null;
            /** Breached */
            breached: boolean;
        };
        /** Health */
        Health: {
            /**
             * Status
             * @default ok
             * @constant
             */
            status: "ok";
        };
        /** History */
        History: {
            /** Points */
            points: components["schemas"]["Point"][];
        };
        /** Imported */
        Imported: {
            /** Successes */
            successes: number;
            /** Failures */
            failures: number;
        };
        /** Lift */
        Lift: {
            policy: components["schemas"]["Group"];
            holdout: components["schemas"]["Group"];
            /** Relative */
            relative?: number | null;
            /** Low */
            low?: number | null;
            /** High */
            high?: number | null;
            /** Extra Successes */
            extra_successes?: number | null;
            /** Extra Amount */
            extra_amount?: number | null;
        };
        /** Listing */
        Listing: {
            /** Experiments */
            experiments: components["schemas"]["Summary"][];
            /** Unreadable */
            unreadable: components["schemas"]["Unreadable"][];
            /** Next Cursor */
            next_cursor: string | null;
        };
        /**
         * MeanStd
         * @description Choose the highest posterior mean plus c standard deviations.
         */
        "MeanStd-Input": {
            /**
             * Name
             * @constant
             */
            name: "mean_std";
            /**
             * C
             * @description Default: `2.0`.
             * @example 2
             */
            c?: number;
        };
        /**
         * MeanStd
         * @description Choose the highest posterior mean plus c standard deviations.
         */
        "MeanStd-Output": {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "mean_std";
            /**
             * C
             * @default 2
             */
            c: number;
        };
        /** Metadata */
        Metadata: {
            /** Decision Id */
            decision_id: string;
            /** Propensity */
            propensity: number;
        };
        /**
         * Move
         * @description The likeliest arm in one state, and the moves after its two outcomes.
         */
        Move: {
            /**
             * Arm
             * @description Its index in `arms`.
             */
            arm: number;
            /**
             * Probability
             * @description The chance that the policy chooses it here.
             */
            probability: number;
            /**
             * Mean
             * @description The chance that it succeeds.
             */
            mean: number;
            /**
             * Value
             * @description The reward still to come, from this decision on.
             */
            value: number;
            success: components["schemas"]["Move"] | null;
            failure: components["schemas"]["Move"] | null;
        };
        /** Observation */
        Observation: {
            /** Experiment */
            experiment: string;
            /** Arm */
            arm: string;
            /**
             * Status
             * @enum {string}
             */
            status: "recorded" | "duplicate" | "ignored";
        };
        /** Observations */
        Observations: {
            /** Results */
            results: (components["schemas"]["Observation"] | components["schemas"]["Refusal"])[];
        };
        /** Observe */
        Observe: {
            /** Decision Id */
            decision_id?: string | null;
            /** Experiment */
            experiment?: string | null;
            /** Unit */
            unit?: string | number | bigint | null;
            /**
             * Reward
             * @description 0 or 1, or an amount.
             */
            reward?: number | boolean | null;
            /**
             * Cancel
             * @description Default: `false`.
             * @example false
             */
            cancel?: boolean;
            /**
             * Arm
             * @description Refuse unless this arm was chosen.
             */
            arm?: string | null;
            /**
             * Event Id
             * @description Such as an order number. Sent again, it counts once.
             */
            event_id?: string | number | bigint | null;
            /**
             * Occurred At
             * @description When it happened.
             */
            occurred_at?: string | Date | null;
            /**
             * Refund Of
             * @description For a refund: the event_id of its sale.
             */
            refund_of?: string | number | bigint | null;
            /**
             * Guardrail
             * @description The reward is a harm of this kind.
             */
            guardrail?: string | null;
        } & (({
            decision_id: string;
        } | {
            experiment: string;
            unit: string | number | bigint;
        }) & ({
            reward: number | boolean;
        } | {
            /** @constant */
            cancel: true;
        }));
        /** ObserveBatch */
        ObserveBatch: {
            /** Requests */
            requests: components["schemas"]["Observe"][];
        };
        /**
         * Optimal
         * @description Follow the exact plan for `horizon` decisions, then choose the highest posterior mean.
         */
        "Optimal-Input": {
            /**
             * Name
             * @constant
             */
            name: "optimal";
            /**
             * Horizon
             * @description How many decisions to plan for, in all. Required.
             */
            horizon: number;
        };
        /**
         * Optimal
         * @description Follow the exact plan for `horizon` decisions, then choose the highest posterior mean.
         */
        "Optimal-Output": {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "optimal";
            /**
             * Horizon
             * @description How many decisions to plan for, in all. Required.
             */
            horizon: number;
        };
        /** PastArm */
        PastArm: {
            /** Name */
            name: string;
            /** Decisions */
            decisions: number;
            /** Successes */
            successes: number;
            /** Failures */
            failures: number;
            /** Pending */
            pending: number;
            /** Expired */
            expired: number;
            /** Cancelled */
            cancelled: number;
            amount?: components["schemas"]["Amount"] | null;
            posterior: components["schemas"]["PastPosterior"];
            belief?: components["schemas"]["PastBelief"] | null;
        };
        /** PastBelief */
        PastBelief: {
            /** Mean */
            mean: number;
        };
        /** PastPosterior */
        PastPosterior: {
            /** Alpha */
            alpha: number;
            /** Beta */
            beta: number;
            /** Mean */
            mean: number;
        };
        /** Patch */
        Patch: {
            /** Name */
            name?: string | null;
            /** Arms */
            arms?: (string | components["schemas"]["ArmChange"])[] | null;
            /** Policy */
            policy?: ("random" | "greedy" | "epsilon_greedy" | "ucb1" | "thompson" | "bayes_greedy" | "bayes_ucb" | "mean_std" | "optimal" | "auto" | "epsilon_0_1" | "thompson_beta") | components["schemas"]["Random"] | components["schemas"]["Greedy"] | components["schemas"]["EpsilonGreedy-Input"] | components["schemas"]["Ucb1"] | components["schemas"]["Thompson-Input"] | components["schemas"]["BayesGreedy"] | components["schemas"]["BayesUcb-Input"] | components["schemas"]["MeanStd-Input"] | components["schemas"]["Optimal-Input"] | components["schemas"]["Auto"] | null;
            /**
             * Description
             * @description What it is for, in words.
             */
            description?: string | null;
            /**
             * Tags
             * @description Labels to find it by, such as a team.
             */
            tags?: string[] | null;
            /**
             * Reward Type
             * @description A reward is 0 or 1, or an amount such as money.
             */
            reward_type?: ("binary" | "amount") | null;
            /**
             * Reward Cap
             * @description For amounts: the most that one decision counts for.
             */
            reward_cap?: number | null;
            /**
             * Feedback
             * @description Whether 0s are reported, or silence is a 0.
             */
            feedback?: ("explicit" | "successes_only") | null;
            /**
             * Window Seconds
             * @description How long a decision accepts its reward.
             */
            window_seconds?: number | null;
            /**
             * Settle Seconds
             * @description For amounts: how long the verdict waits for a decision's refunds.
             */
            settle_seconds?: number | null;
            /**
             * Context
             * @description The features that a choose may describe its visitor by.
             */
            context?: {
                [key: string]: ("category" | "number") | {
                    /** @enum {unknown} */
                    type: "category" | "number";
                } | {
                    /** @constant */
                    type: "vector";
                    size: number;
                };
            } | null;
            /**
             * Positions
             * @description For a ranking: the most arms in a list.
             */
            positions?: number | null;
            /**
             * Seed
             * @description Makes the choices repeatable.
             */
            seed?: number | bigint | null;
            /**
             * Warm Start
             * @description Issue every arm once, in order, first. Unset, it follows the policy.
             */
            warm_start?: boolean | null;
            /**
             * Sticky Seconds
             * @description How long a unit keeps its decision. Unset, it is the window.
             */
            sticky_seconds?: number | null;
            /**
             * Min Share
             * @description The least probability that the policy gives an arm.
             */
            min_share?: number | null;
            /**
             * Holdout
             * @description The share drawn uniformly, or given to the control.
             */
            holdout?: number | null;
            /**
             * Pinned
             * @description Serve only this arm.
             */
            pinned?: string | null;
            /**
             * Half Life Seconds
             * @description How long evidence takes to lose half its weight.
             */
            half_life_seconds?: number | null;
            /**
             * Goal
             * @description Earn the most, or reach the verdict soonest and finish.
             */
            goal?: ("earn" | "decide") | null;
            /**
             * Finished
             * @description Serve only this arm, and count nothing more.
             */
            finished?: string | null;
            /**
             * Control
             * @description The arm that the others are compared with.
             */
            control?: string | null;
            /**
             * Guardrails
             * @description Harms for which an arm is paused, if it does more than the control.
             */
            guardrails?: components["schemas"]["Guardrail"][] | null;
            /**
             * On Shift
             * @description When a rate changes: warn, or also try the others and forget.
             */
            on_shift?: ("warn" | "forget") | null;
            /**
             * Confidence
             * @description Of the verdict and of the lift's interval, as in 0.95.
             */
            confidence?: number | null;
            /**
             * Margin
             * @description The relative gap within which arms are equivalent.
             */
            margin?: number | null;
            /**
             * Log Size
             * @description The decisions that the log keeps.
             */
            log_size?: number | null;
            /**
             * Log Units
             * @description The log keeps each decision's unit, and when it was observed.
             */
            log_units?: boolean | null;
            /**
             * History Size
             * @description The points that the history keeps.
             */
            history_size?: number | null;
            /**
             * Public Observe
             * @description An observe by decision id needs no key.
             */
            public_observe?: boolean | null;
            /**
             * Delete After Idle Seconds
             * @description Delete the experiment once it is idle for this long.
             */
            delete_after_idle_seconds?: number | null;
        };
        /** Plan */
        Plan: {
            /**
             * Value
             * @description The expected total reward.
             */
            value: number;
            /**
             * Regret
             * @description How much more always choosing the best arm would earn.
             */
            regret: number;
            /**
             * Best Index
             * @description The first arm with the highest of `arm_values`.
             */
            best_index: number;
            /**
             * Arm Values
             * @description The value if each arm is chosen first.
             */
            arm_values: number[];
            tree: components["schemas"]["Move"];
            /** Policy */
            policy: components["schemas"]["Random"] | components["schemas"]["Greedy"] | components["schemas"]["EpsilonGreedy-Output"] | components["schemas"]["Ucb1"] | components["schemas"]["Thompson-Output"] | components["schemas"]["BayesGreedy"] | components["schemas"]["BayesUcb-Output"] | components["schemas"]["MeanStd-Output"] | components["schemas"]["Optimal-Output"] | components["schemas"]["Auto"];
            /** Warm Start */
            warm_start: boolean;
            /** States */
            states: number;
        };
        /**
         * PlanArm
         * @description An arm's Beta prior, and what its two outcomes pay.
         */
        PlanArm: {
            /** Alpha */
            alpha: number;
            /** Beta */
            beta: number;
            /**
             * Reward Success
             * @description Default: `1.0`.
             * @example 1
             */
            reward_success?: number;
            /**
             * Reward Failure
             * @description Default: `0.0`.
             * @example 0
             */
            reward_failure?: number;
        };
        /** PlanRequest */
        PlanRequest: {
            /** Arms */
            arms: components["schemas"]["PlanArm"][];
            /**
             * Horizon
             * @description How many decisions.
             */
            horizon: number;
            /**
             * Policy
             * @description Unset, the optimal plan.
             */
            policy?: ("random" | "greedy" | "epsilon_greedy" | "ucb1" | "thompson" | "bayes_greedy" | "bayes_ucb" | "mean_std" | "optimal" | "auto" | "epsilon_0_1" | "thompson_beta") | components["schemas"]["Random"] | components["schemas"]["Greedy"] | components["schemas"]["EpsilonGreedy-Input"] | components["schemas"]["Ucb1"] | components["schemas"]["Thompson-Input"] | components["schemas"]["BayesGreedy"] | components["schemas"]["BayesUcb-Input"] | components["schemas"]["MeanStd-Input"] | components["schemas"]["Optimal-Input"] | components["schemas"]["Auto"] | null;
            /**
             * Means
             * @description True success rates to value under, in place of the priors.
             */
            means?: number[] | null;
            /**
             * Ties
             * @description How the optimal plan chooses among equally good arms. Default: `"first"`.
             * @example first
             * @enum {string}
             */
            ties?: "first" | "even";
            /**
             * Warm Start
             * @description Unset, it follows the policy.
             */
            warm_start?: boolean | null;
        };
        /** Point */
        Point: {
            /**
             * Time
             * Format: date-time
             */
            time: string;
            /** Decisions */
            decisions: number;
            /** Arms */
            arms: components["schemas"]["PastArm"][];
        };
        /** PolicyEntry */
        PolicyEntry: {
            /** Name */
            name: string;
            /** Description */
            description: string;
            /** Default */
            default: boolean;
            /** Randomised */
            randomised: boolean;
            /** Warm Start */
            warm_start: boolean;
            /** Parameters */
            parameters: {
                [key: string]: unknown;
            };
        };
        /** Posterior */
        Posterior: {
            /**
             * Family
             * @default beta
             * @constant
             */
            family: "beta";
            /** Alpha */
            alpha: number;
            /** Beta */
            beta: number;
            /** Mean */
            mean: number;
            /** Low */
            low: number;
            /** High */
            high: number;
        };
        /** Prior */
        Prior: {
            /** Alpha */
            alpha: number;
            /** Beta */
            beta: number;
        };
        /** Problem */
        Problem: {
            /** Code */
            code: string;
            /** Message */
            message: string;
        };
        /**
         * Random
         * @description Choose every arm equally often, whatever the rewards.
         */
        Random: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "random";
        };
        /** Rank */
        Rank: {
            /** Experiment */
            experiment: string;
            /**
             * Unit
             * @description A visitor or request id.
             */
            unit?: string | number | bigint | null;
            /** Eligible */
            eligible?: string[] | null;
            /**
             * Context
             * @description A value for any of the experiment's features.
             */
            context?: {
                [key: string]: unknown;
            } | null;
            /**
             * Previous Unit
             * @description If the unit has no decision, it gets this one's.
             */
            previous_unit?: string | number | bigint | null;
            /**
             * Count
             * @description Unset, it is the experiment's positions.
             */
            count?: number | null;
        };
        /** RankBatch */
        RankBatch: {
            /** Requests */
            requests: components["schemas"]["Rank"][];
        };
        /** Ranked */
        Ranked: {
            /** Experiment */
            experiment: string;
            /** Decisions */
            decisions: components["schemas"]["Decision"][];
        };
        /** Rankings */
        Rankings: {
            /** Results */
            results: (components["schemas"]["Ranked"] | components["schemas"]["Refusal"])[];
        };
        /** Readiness */
        Readiness: {
            /**
             * Status
             * @default ok
             * @constant
             */
            status: "ok";
            /**
             * Store
             * @enum {string}
             */
            store: "redis" | "memory";
            /** Durable */
            durable: boolean | null;
            /** Warnings */
            warnings: components["schemas"]["Problem"][];
        };
        /** Refusal */
        Refusal: {
            error: components["schemas"]["Failure"];
        };
        /** Segment */
        Segment: {
            /** Value */
            value: string | boolean | number | bigint | null;
            /** Other */
            other?: boolean | null;
            /** Low */
            low?: number | null;
            /** High */
            high?: number | null;
            /** Decisions */
            decisions: number;
            /** Arms */
            arms: components["schemas"]["SegmentArm"][];
        };
        /** SegmentArm */
        SegmentArm: {
            /** Name */
            name: string;
            /** Decisions */
            decisions: number;
            /** Successes */
            successes: number;
            /** Failures */
            failures: number;
            /** Counted */
            counted?: number | null;
        };
        /** Segments */
        Segments: {
            /** Segments */
            segments: components["schemas"]["Segment"][];
        };
        /** Settings */
        Settings: {
            /** Name */
            name: string;
            /** Arms */
            arms: (string | components["schemas"]["Arm"])[];
            /**
             * Policy
             * @description Default: `{"name": "auto"}`.
             * @example {
             *       "name": "auto"
             *     }
             */
            policy?: ("random" | "greedy" | "epsilon_greedy" | "ucb1" | "thompson" | "bayes_greedy" | "bayes_ucb" | "mean_std" | "optimal" | "auto" | "epsilon_0_1" | "thompson_beta") | components["schemas"]["Random"] | components["schemas"]["Greedy"] | components["schemas"]["EpsilonGreedy-Input"] | components["schemas"]["Ucb1"] | components["schemas"]["Thompson-Input"] | components["schemas"]["BayesGreedy"] | components["schemas"]["BayesUcb-Input"] | components["schemas"]["MeanStd-Input"] | components["schemas"]["Optimal-Input"] | components["schemas"]["Auto"];
            /**
             * Description
             * @description What it is for, in words. Default: `""`.
             * @example
             */
            description?: string;
            /**
             * Tags
             * @description Labels to find it by, such as a team. Default: `[]`.
             * @example []
             */
            tags?: string[];
            /**
             * Reward Type
             * @description A reward is 0 or 1, or an amount such as money. Default: `"binary"`.
             * @example binary
             * @enum {string}
             */
            reward_type?: "binary" | "amount";
            /**
             * Reward Cap
             * @description For amounts: the most that one decision counts for.
             */
            reward_cap?: number | null;
            /**
             * Feedback
             * @description Whether 0s are reported, or silence is a 0. Default: `"explicit"`.
             * @example explicit
             * @enum {string}
             */
            feedback?: "explicit" | "successes_only";
            /**
             * Window Seconds
             * @description How long a decision accepts its reward. Default: `86400`.
             * @example 86400
             */
            window_seconds?: number;
            /**
             * Settle Seconds
             * @description For amounts: how long the verdict waits for a decision's refunds. Default: `0`.
             * @example 0
             */
            settle_seconds?: number;
            /**
             * Context
             * @description The features that a choose may describe its visitor by.
             */
            context?: {
                [key: string]: ("category" | "number") | {
                    /** @enum {unknown} */
                    type: "category" | "number";
                } | {
                    /** @constant */
                    type: "vector";
                    size: number;
                };
            } | null;
            /**
             * Positions
             * @description For a ranking: the most arms in a list.
             */
            positions?: number | null;
            /**
             * Seed
             * @description Makes the choices repeatable.
             */
            seed?: number | bigint | null;
            /**
             * Warm Start
             * @description Issue every arm once, in order, first. Unset, it follows the policy.
             */
            warm_start?: boolean | null;
            /**
             * Sticky Seconds
             * @description How long a unit keeps its decision. Unset, it is the window.
             */
            sticky_seconds?: number | null;
            /**
             * Min Share
             * @description The least probability that the policy gives an arm. Default: `0.0`.
             * @example 0
             */
            min_share?: number;
            /**
             * Holdout
             * @description The share drawn uniformly, or given to the control. Default: `0.0`.
             * @example 0
             */
            holdout?: number;
            /**
             * Pinned
             * @description Serve only this arm.
             */
            pinned?: string | null;
            /**
             * Half Life Seconds
             * @description How long evidence takes to lose half its weight.
             */
            half_life_seconds?: number | null;
            /**
             * Goal
             * @description Earn the most, or reach the verdict soonest and finish. Default: `"earn"`.
             * @example earn
             * @enum {string}
             */
            goal?: "earn" | "decide";
            /**
             * Finished
             * @description Serve only this arm, and count nothing more.
             */
            finished?: string | null;
            /**
             * Control
             * @description The arm that the others are compared with.
             */
            control?: string | null;
            /**
             * Guardrails
             * @description Harms for which an arm is paused, if it does more than the control. Default: `[]`.
             * @example []
             */
            guardrails?: components["schemas"]["Guardrail"][];
            /**
             * On Shift
             * @description When a rate changes: warn, or also try the others and forget. Default: `"warn"`.
             * @example warn
             * @enum {string}
             */
            on_shift?: "warn" | "forget";
            /**
             * Confidence
             * @description Of the verdict and of the lift's interval, as in 0.95. Default: `0.95`.
             * @example 0.95
             */
            confidence?: number;
            /**
             * Margin
             * @description The relative gap within which arms are equivalent. Default: `0.02`.
             * @example 0.02
             */
            margin?: number;
            /**
             * Log Size
             * @description The decisions that the log keeps. Default: `100000`.
             * @example 100000
             */
            log_size?: number;
            /**
             * Log Units
             * @description The log keeps each decision's unit, and when it was observed. Default: `false`.
             * @example false
             */
            log_units?: boolean;
            /**
             * History Size
             * @description The points that the history keeps. Default: `120`.
             * @example 120
             */
            history_size?: number;
            /**
             * Public Observe
             * @description An observe by decision id needs no key. Default: `false`.
             * @example false
             */
            public_observe?: boolean;
            /**
             * Delete After Idle Seconds
             * @description Delete the experiment once it is idle for this long.
             */
            delete_after_idle_seconds?: number | null;
        };
        /** State */
        State: {
            /** Name */
            name: string;
            /** Arms */
            arms: components["schemas"]["ArmState"][];
            /**
             * Policy
             * @default {
             *       "name": "auto"
             *     }
             */
            policy: components["schemas"]["Random"] | components["schemas"]["Greedy"] | components["schemas"]["EpsilonGreedy-Output"] | components["schemas"]["Ucb1"] | components["schemas"]["Thompson-Output"] | components["schemas"]["BayesGreedy"] | components["schemas"]["BayesUcb-Output"] | components["schemas"]["MeanStd-Output"] | components["schemas"]["Optimal-Output"] | components["schemas"]["Auto"];
            /**
             * Description
             * @description What it is for, in words.
             * @default
             */
            description: string;
            /**
             * Tags
             * @description Labels to find it by, such as a team.
             * @default []
             */
            tags: string[];
            /**
             * Reward Type
             * @description A reward is 0 or 1, or an amount such as money.
             * @default binary
             * @enum {string}
             */
            reward_type: "binary" | "amount";
            /**
             * Reward Cap
             * @description For amounts: the most that one decision counts for.
             */
            reward_cap?: number | null;
            /**
             * Feedback
             * @description Whether 0s are reported, or silence is a 0.
             * @default explicit
             * @enum {string}
             */
            feedback: "explicit" | "successes_only";
            /**
             * Window Seconds
             * @description How long a decision accepts its reward.
             * @default 86400
             */
            window_seconds: number;
            /**
             * Settle Seconds
             * @description For amounts: how long the verdict waits for a decision's refunds.
             * @default 0
             */
            settle_seconds: number;
            /**
             * Context
             * @description The features that a choose may describe its visitor by.
             */
            context?: {
                [key: string]: ("category" | "number") | {
                    /** @enum {unknown} */
                    type: "category" | "number";
                } | {
                    /** @constant */
                    type: "vector";
                    size: number;
                };
            } | null;
            /**
             * Positions
             * @description For a ranking: the most arms in a list.
             */
            positions?: number | null;
            /**
             * Seed
             * @description Makes the choices repeatable.
             */
            seed?: number | bigint | null;
            /** Warm Start */
            warm_start: boolean;
            /** Sticky Seconds */
            sticky_seconds: number;
            /**
             * Min Share
             * @description The least probability that the policy gives an arm.
             * @default 0
             */
            min_share: number;
            /**
             * Holdout
             * @description The share drawn uniformly, or given to the control.
             * @default 0
             */
            holdout: number;
            /**
             * Pinned
             * @description Serve only this arm.
             */
            pinned?: string | null;
            /**
             * Half Life Seconds
             * @description How long evidence takes to lose half its weight.
             */
            half_life_seconds?: number | null;
            /**
             * Goal
             * @description Earn the most, or reach the verdict soonest and finish.
             * @default earn
             * @enum {string}
             */
            goal: "earn" | "decide";
            /**
             * Finished
             * @description Serve only this arm, and count nothing more.
             */
            finished?: string | null;
            /**
             * Control
             * @description The arm that the others are compared with.
             */
            control?: string | null;
            /**
             * Guardrails
             * @description Harms for which an arm is paused, if it does more than the control.
             * @default []
             */
            guardrails: components["schemas"]["Guardrail"][];
            /**
             * On Shift
             * @description When a rate changes: warn, or also try the others and forget.
             * @default warn
             * @enum {string}
             */
            on_shift: "warn" | "forget";
            /**
             * Confidence
             * @description Of the verdict and of the lift's interval, as in 0.95.
             * @default 0.95
             */
            confidence: number;
            /**
             * Margin
             * @description The relative gap within which arms are equivalent.
             * @default 0.02
             */
            margin: number;
            /**
             * Log Size
             * @description The decisions that the log keeps.
             * @default 100000
             */
            log_size: number;
            /**
             * Log Units
             * @description The log keeps each decision's unit, and when it was observed.
             * @default false
             */
            log_units: boolean;
            /**
             * History Size
             * @description The points that the history keeps.
             * @default 120
             */
            history_size: number;
            /**
             * Public Observe
             * @description An observe by decision id needs no key.
             * @default false
             */
            public_observe: boolean;
            /**
             * Delete After Idle Seconds
             * @description Delete the experiment once it is idle for this long.
             */
            delete_after_idle_seconds?: number | null;
            /**
             * Created At
             * Format: date-time
             */
            created_at: string;
            verdict: components["schemas"]["Verdict"];
            lift: components["schemas"]["Lift"] | null;
            /** Warnings */
            warnings: components["schemas"]["Problem"][];
            /** Features */
            features?: components["schemas"]["FeatureState"][] | null;
            /** Exposure */
            exposure?: number[] | null;
            /** Exposure Intervals */
            exposure_intervals?: number[][] | null;
        };
        /** Summary */
        Summary: {
            /** Name */
            name: string;
            /** Description */
            description?: string | null;
            /** Tags */
            tags?: string[] | null;
            /**
             * Created At
             * Format: date-time
             */
            created_at: string;
            /** Policy */
            policy: components["schemas"]["Random"] | components["schemas"]["Greedy"] | components["schemas"]["EpsilonGreedy-Output"] | components["schemas"]["Ucb1"] | components["schemas"]["Thompson-Output"] | components["schemas"]["BayesGreedy"] | components["schemas"]["BayesUcb-Output"] | components["schemas"]["MeanStd-Output"] | components["schemas"]["Optimal-Output"] | components["schemas"]["Auto"];
            /** Reward Type */
            reward_type: string;
            /** Feedback */
            feedback: string;
            /** Context */
            context?: {
                [key: string]: ("category" | "number") | {
                    /** @enum {unknown} */
                    type: "category" | "number";
                } | {
                    /** @constant */
                    type: "vector";
                    size: number;
                };
            } | null;
            /** Positions */
            positions?: number | null;
            /** Finished */
            finished?: string | null;
            /** Decisions */
            decisions: number;
            /** Arms */
            arms: components["schemas"]["ArmCounts"][];
        };
        /**
         * Thompson
         * @description Choose each arm with the probability that it is the best.
         */
        "Thompson-Input": {
            /**
             * Name
             * @enum {string}
             */
            name: "thompson" | "thompson_beta";
        };
        /**
         * Thompson
         * @description Choose each arm with the probability that it is the best.
         */
        "Thompson-Output": {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "thompson";
        };
        /**
         * Ucb1
         * @description Choose the highest observed rate plus a bonus for being little tried.
         */
        Ucb1: {
            /**
             * @description discriminator enum property added by openapi-typescript
             * @enum {string}
             */
            name: "ucb1";
        };
        /** Unreadable */
        Unreadable: {
            /** Name */
            name: string;
            /** Code */
            code: string;
            /** Message */
            message: string;
        };
        /** Verdict */
        Verdict: {
            /**
             * Status
             * @enum {string}
             */
            status: "running" | "winner" | "equivalent";
            /** Arm */
            arm?: string | null;
            /** Message */
            message: string;
            /**
             * Needs Exploration
             * @default false
             */
            needs_exploration: boolean;
            /** Decisions Needed */
            decisions_needed?: number | null;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    choose_choose_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Choose"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Decision"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    observe_observe_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Observe"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Observation"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    choose_batch_choose_batch_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ChooseBatch"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Decisions"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    observe_batch_observe_batch_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["ObserveBatch"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Observations"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    rank_rank_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Rank"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Ranked"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    rank_batch_rank_batch_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RankBatch"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rankings"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    list_experiments_experiments_get: {
        parameters: {
            query?: {
                /** @description All of these. */
                tag?: string[];
                prefix?: string;
                limit?: number;
                cursor?: string;
                /** @description Any part of a name or description, in any case. */
                search?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Listing"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    create_experiment_experiments_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Settings"];
            };
        };
        responses: {
            /** @description Successful Response */
            201: {
                headers: {
                    /** @description Of the settings, for `If-Match`. */
                    ETag?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["State"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    inspect_experiment_experiments__name__get: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    /** @description Of the settings, for `If-Match`. */
                    ETag?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["State"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    delete_experiment_experiments__name__delete: {
        parameters: {
            query?: never;
            header?: {
                /** @description Go on only if this is the ETag. */
                "If-Match"?: string | null;
            };
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    update_experiment_experiments__name__patch: {
        parameters: {
            query?: never;
            header?: {
                /** @description Go on only if this is the ETag. */
                "If-Match"?: string | null;
            };
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Patch"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    /** @description Of the settings, for `If-Match`. */
                    ETag?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["State"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    experiment_history_experiments__name__history_get: {
        parameters: {
            query?: {
                arm?: string[];
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["History"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    experiment_events_experiments__name__events_get: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Events"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    explain_experiments__name__explain_post: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Explain"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Explanation"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    segments_experiments__name__segments_get: {
        parameters: {
            query: {
                by: string;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Segments"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    list_policies_policies_get: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Catalogue"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    plan_plan_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PlanRequest"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Plan"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    health_healthz_get: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    readiness_readyz_get: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Readiness"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    evaluate_flag_ofrep_v1_evaluate_flags__name__post: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EvaluationRequest"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Evaluation"];
                };
            };
            /** @description Service Unavailable */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EvaluationFailure"];
                };
            };
            /** @description Client Error */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EvaluationFailure"];
                };
            };
        };
    };
    evaluate_flags_ofrep_v1_evaluate_flags_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["BulkEvaluationRequest"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Evaluations"];
                };
            };
            /** @description Service Unavailable */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EvaluationFailure"];
                };
            };
            /** @description Client Error */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EvaluationFailure"];
                };
            };
        };
    };
    read_log_experiments__name__log_get: {
        parameters: {
            query?: {
                format?: "csv" | "jsonl";
                cursor?: string;
                limit?: number | null;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A row for each decision: decision, time, arm, propensity, reward, status, holdout, restricted, and those of its kind. */
            200: {
                headers: {
                    /** @description How many rows a whole body has. */
                    "Log-Rows"?: string;
                    /** @description Decisions between the cursor and the first row that `log_size` has dropped. */
                    "Log-Dropped"?: string;
                    /** @description Rows after the last, which `limit` left out or which came since. */
                    "Log-Remaining"?: string;
                    /** @description The cursor after the last row. */
                    "Log-Next-Cursor"?: string;
                    /** @description The cursor of the first row. Add n to its number to resume after n rows. */
                    "Log-Start"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "text/csv": string;
                    "application/x-ndjson": string;
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    erase_unit_units_erase_post: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Erase"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Erased"];
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
    metrics_metrics_get: {
        parameters: {
            query?: {
                prefix?: string;
                cursor?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/plain": unknown;
                };
            };
            /** @description Applied wholly or not at all. Try again. */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
            /** @description Refused. Nothing has changed. */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Refusal"];
                };
            };
        };
    };
}
