<script lang="ts">
  import VirtualList from '../components/VirtualList.svelte';
  import { formatDuration } from '../format';
  import type { Run } from '../run/run.svelte';
  import type { RunStep } from '../run/step';
  import TimingBar from './TimingBar.svelte';

  const { run }: { run: Run } = $props();
  const { steps } = $derived(run);

  function getStepBadge(step: RunStep) {
    if (step.actionResult?.delivery === 'unknown') return { tone: 'error', text: 'outcome unknown' };
    const outcome = step.approval && (step.approval.outcome ?? 'waiting');
    if (outcome && outcome !== 'yes') return { tone: 'warning', text: outcome === 'no' ? 'denied' : outcome };
    if (step.hasFailed) return { tone: 'error', text: step.isBlocked ? 'blocked' : 'refused' };
    if (outcome) return { tone: 'success', text: 'approved' };
    if (run.hasFailedAt(step)) return { tone: 'error', text: 'failed here' };
    if (step.record.held?.action && !run.live) return { tone: 'muted', text: 'not run' };
    if (step.authorizationLabel) return { tone: 'warning', text: 'authorized' };
    return step.record.is_overridden ? { tone: 'accent', text: 'your choice' } : undefined;
  }
</script>

<VirtualList
  label="Steps"
  items={steps}
  rowHeight={26}
  scrollToIndex={run.stepIndex}
  onmove={(index) => run.selectStep(index)}
>
  {#snippet row(step, tabindex, index)}
    {const details = $derived([...step.writeLabels, step.authorizationLabel].filter(Boolean).join(' · '))}
    {const badge = $derived(getStepBadge(step))}
    <button
      type="button"
      class="list-row"
      {tabindex}
      aria-current={index === run.stepIndex}
      onclick={() => run.selectStep(index)}
    >
      <span class="numeric muted index">{step.number}</span>
      <span class="truncate">{step.title}</span>
      {#if badge}<span class="chip {badge.tone}">{badge.text}</span>{/if}
      {#if step.record.escalation_cause}
        <span class="chip accent" title="Decided by {step.record.decider}. {step.record.escalation_cause}">
          fallback
        </span>
      {/if}
      <span class="grow truncate muted small" title={details}>{details}</span>
      {#if step.record.cost?.dollars}<span class="numeric muted small">{step.costLabel}</span>{/if}
      <span class="numeric small confidence" title="Confidence">{step.record.confidence?.toFixed(2)}</span>
      <TimingBar {step} scaleMs={run.longestStepMs} />
      <span class="numeric muted small time">{formatDuration(step.durationMs)}</span>
    </button>
  {/snippet}
</VirtualList>

<style>
  .index {
    min-width: 20px;
  }
  .confidence {
    width: 32px;
  }
  .time {
    width: 48px;
  }
</style>
