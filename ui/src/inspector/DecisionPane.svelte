<script lang="ts">
  import { ChartBarBig, RefreshCw } from 'lucide';
  import type { ComponentProps } from 'svelte';

  import type { ChecklistItem } from '../bindings';
  import Button from '../components/Button.svelte';
  import EmptyState from '../components/EmptyState.svelte';
  import { formatDuration } from '../format';
  import { formatDecision } from '../run/decision';
  import type { Run } from '../run/run.svelte';
  import { view } from '../state/view.svelte';
  import { describeStep } from '../task/draft.svelte';
  import Checklist from './Checklist.svelte';
  import QuestionList from './QuestionList.svelte';
  import ReplayDecisionDialog from './ReplayDecisionDialog.svelte';

  const { run }: { run: Run } = $props();
  const ADJACENT_STEP_COUNT = 5;
  const { step, detail } = $derived(run);
  const decision = $derived(detail?.decision);
  /** Whether the step is past the stage at which it could have called a decider. */
  const isPastDecision = $derived(
    step?.action || run.paused || (run.prompt && run.prompt.about.type !== 'site') || !run.following,
  );
  const usesDecider = $derived(run.hasDecisions || run.draft.steps.some((step) => step.goal));
  let replayProps: Omit<ComponentProps<typeof ReplayDecisionDialog>, 'onclose'> | undefined = $state.raw();

  const taskSteps: ChecklistItem[] = $derived.by(() => {
    const currentIndex = step?.record.task_step ?? 0;
    const firstIndex = Math.max(0, currentIndex - ADJACENT_STEP_COUNT);
    return (run.start?.task.steps ?? [])
      .slice(firstIndex, currentIndex + ADJACENT_STEP_COUNT + 1)
      .map((taskStep, offset) => ({
        text: describeStep(taskStep),
        progress:
          firstIndex + offset < currentIndex ? 'done' : firstIndex + offset === currentIndex ? 'current' : 'waiting',
      }));
  });

  function openReplayDialog() {
    if (!detail?.input || !detail.observation || !decision) return;
    replayProps = { step: detail.step, input: { ...detail.input, observation: detail.observation }, decision };
  }
</script>

<section aria-label="Decision" class={{ compact: !usesDecider, collapsed: view.detailsExpanded }}>
  {#if step}
    <div class="row heading">
      <h2 class="truncate">Step {decision ? `${detail?.step} · ${formatDecision(decision)}` : step.number}</h2>
      <span class="grow muted">{formatDuration(step.durationMs)}</span>
      {#if decision}<Button variant="quiet" label="Ask again" icon={RefreshCw} onclick={openReplayDialog} />{/if}
    </div>
    {#if run.following && run.paused}
      <div class="notice accent small">
        <p class="truncate" title={run.state.pause_cause}><strong>{run.state.pause_cause}</strong></p>
        <p class="truncate">
          {run.held && decision ? 'Click a bar, a row or a box to run that instead.' : 'Each action waits for you.'}
        </p>
      </div>
    {/if}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <div class="scroll questions" tabindex="0">
      {#if decision}
        {#if decision.pick.type === 'blocked'}<p class="notice error small">{decision.pick.message}</p>{/if}
        {#if decision.heads.length === 0}<p class="title muted small">This step had no options to weigh.</p>{/if}
        <QuestionList {decision} onchoose={run.held ? (controlOption) => run.chooseOption(controlOption) : undefined}>
          <Checklist title="The goal, part by part" items={decision.checklist ?? []} />
        </QuestionList>
      {:else if !step.record.min_score}
        <p class="title">{step.title}</p>
        {#if isPastDecision}<p class="title muted small">No decider was asked for this step.</p>{/if}
      {/if}
      <Checklist title="The task" items={taskSteps} />
    </div>
  {:else}
    <EmptyState
      icon={ChartBarBig}
      text={run.live ? "Each question's probabilities appear here." : 'The run ended before its first step.'}
    />
  {/if}
</section>
{#if replayProps}<ReplayDecisionDialog {...replayProps} onclose={() => (replayProps = undefined)} />{/if}

<style>
  section {
    display: flex;
    flex: 12;
    flex-direction: column;
    min-height: 0;
    contain: size;
  }
  .compact {
    flex: 5;
  }
  .collapsed {
    flex: 0 0 40px;
  }
  .collapsed > :global(:not(.heading)) {
    display: none;
  }
  .heading {
    flex: none;
    height: 36px;
    padding: 4px 6px 0 12px;
  }
  .notice {
    margin: 2px 12px;
    padding: 5px 8px;
  }
  .questions {
    padding-bottom: 10px;
  }
  .title {
    padding: 2px 12px;
  }
</style>
