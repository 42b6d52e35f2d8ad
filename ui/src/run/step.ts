import type { LabeledStep } from '../bindings';

/** A `StepRecord` with the values that the views select from it. Svelte does not proxy class instances. */
export class RunStep {
  readonly record;
  readonly costLabel;
  readonly authorizationLabel;
  readonly writeLabels;
  /** The agent's last action. It excludes a user's actions during manual control. */
  readonly action;
  readonly actionResult;
  /** The last approval request. `outcome` is `undefined` if it has no response. */
  readonly approval;
  /** Durations, which exclude the time spent waiting for a user. */
  readonly phases;
  readonly durationMs;
  /** The gate blocked a request that one of its actions caused. */
  readonly isBlocked;
  readonly hasFailed;

  constructor({ record, cost_label, authorization_label, write_labels }: LabeledStep) {
    this.record = record;
    this.costLabel = cost_label;
    this.authorizationLabel = authorization_label;
    this.writeLabels = write_labels;
    this.action = record.actions.findLast((action) => action.authorized_by);
    this.actionResult = this.action?.completion?.result;
    this.approval = record.prompts
      .flatMap(({ kind, response }) =>
        kind.type === 'approval' ? { request: kind.card, outcome: response?.outcome } : [],
      )
      .at(-1);
    this.phases = [
      { name: 'observe', ms: record.observe_ms ?? 0 },
      { name: 'model', ms: record.model_ms ?? 0 },
      { name: 'act', ms: this.actionResult?.act_ms ?? 0 },
      { name: 'settle', ms: this.actionResult?.settle_ms ?? 0 },
    ];
    this.durationMs = this.phases.reduce((sum, phase) => sum + phase.ms, 0);
    this.isBlocked = record.actions.some((action) => action.has_blocked_request);
    this.hasFailed = this.isBlocked || Boolean(this.actionResult?.refusal) || this.actionResult?.delivery === 'unknown';
  }

  get number() {
    return this.record.number;
  }

  get title() {
    return this.record.title;
  }
}
