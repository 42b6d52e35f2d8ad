<script lang="ts">
  import { Film } from 'lucide';

  import { type RunResult, commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import CitationQuote from '../components/CitationQuote.svelte';
  import StatusIcon from '../components/StatusIcon.svelte';
  import { pluralize, formatDuration, formatEnumName } from '../format';
  import type { Run } from '../run/run.svelte';
  import { describeAssertion } from '../task/assertions';

  const { run, result }: { run: Run; result: RunResult } = $props();
  const { metrics } = $derived(result);
  const summaryItems = $derived([
    result.verified && 'Verified',
    result.reason && formatEnumName(result.reason),
    pluralize(result.steps, 'action'),
    formatDuration(metrics.total_ms),
    pluralize(metrics.model_calls, 'model call'),
    run.costLabel,
  ]);
  const failedAssertions = $derived(result.assertions.filter(({ passed }) => !passed));
  const videoPath = $derived(run.recordingPath);
</script>

<section class="card row padded" aria-label="Outcome">
  <span class="icon"><StatusIcon tone={run.statusBadge.tone} /></span>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <div class="grow scroll text" tabindex="0">
    <p><strong>{result.answer ?? (result.message || run.statusBadge.label)}</strong></p>
    <p class="muted small">{summaryItems.filter(Boolean).join(' · ')}</p>
    {#each run.denialLabels as label, index (index)}<p class="warning small">{label}</p>{/each}
    {#each failedAssertions as { assertion }, index (index)}<p class="error small">
        Failed: {describeAssertion(assertion)}
      </p>{/each}
    {#each result.citations as citation, index (index)}<CitationQuote {citation} number={index + 1} />{/each}
    {#if result.data}<pre>{JSON.stringify(result.data, null, 2)}</pre>{/if}
  </div>
  {#if videoPath}
    <Button label="Open the video" icon={Film} title={videoPath} onclick={() => commands.showFile(videoPath)} />
  {:else if run.renderProgress !== undefined}
    <label class="muted small">Writing the video<progress value={run.renderProgress}></progress></label>
  {/if}
</section>

<style>
  section {
    flex: none;
    margin: 0 12px 12px;
    padding-block: 8px;
  }
  .icon {
    align-self: flex-start;
    padding-top: 2px;
  }
  .text {
    max-height: 132px;
  }
  strong {
    white-space: pre-line;
  }
  label {
    display: grid;
    gap: 4px;
    width: 130px;
  }
</style>
