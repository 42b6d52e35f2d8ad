<script lang="ts">
  import { GitCompareArrows } from 'lucide';

  import { type DiffStep, type RunSummary, type Status, commands } from '../bindings';
  import DiffLines from '../components/DiffLines.svelte';
  import EmptyState from '../components/EmptyState.svelte';
  import PageLayout from '../components/PageLayout.svelte';
  import { pluralize, formatDate, getFileName, getStatusBadge } from '../format';
  import { openRun } from '../state/files';
  import { view } from '../state/view.svelte';

  // Run directory names sort by start time, so `left` is the earlier run.
  const [left = '', right = ''] = view.checkedRunIds.toSorted();
  let runs: RunSummary[] = $state.raw([]);
  void commands.listRuns().then((summaries) => (runs = summaries));

  /** Falls back to the directory name for a run that is not in the history. */
  function getRunName(directory: string) {
    const run = runs.find(({ dir }) => dir === directory);
    return run ? `${run.title} · ${formatDate(run.started)}` : getFileName(directory);
  }

  async function openStep(directory: string, step: number) {
    const run = await openRun(directory);
    run.selectStepByNumber(step);
  }
</script>

{#snippet heading(order: string, directory: string, status: Status | null)}
  {const { label, tone } = $derived(getStatusBadge(status))}
  <th>
    <span class="row">
      {order}<span class="truncate grow muted small run-name" title={directory}>{getRunName(directory)}</span>
      <span class="chip {tone}">{label}</span>
    </span>
  </th>
{/snippet}

{#snippet cell(directory: string, step: DiffStep | null, isMarginReduced = false)}
  <td>
    {#if step}
      <button type="button" class="list-row" onclick={() => openStep(directory, step.step)}>
        <span class="numeric muted">{step.step}</span>
        <span class="truncate grow">{step.caption}</span>
        {#if isMarginReduced}<span class="chip warning">margin shrank</span>{/if}
        {#if step.margin !== null}<span class="numeric muted" title="Its lead over the next option">
            +{step.margin.toFixed(2)}
          </span>{/if}
      </button>
    {:else}
      <span class="muted small missing">No such action</span>
    {/if}
  </td>
{/snippet}

<PageLayout title="Compare two runs" back="history">
  {#await commands.compareRuns(left, right)}
    <EmptyState icon={GitCompareArrows} text="Aligning the steps…" />
  {:then diff}
    {const firstDifference = $derived(diff.first_difference === null ? undefined : diff.rows[diff.first_difference])}
    {const reducedMarginCount = $derived(diff.rows.filter((row) => row.margin_shrank).length)}
    <div class="scroll stack loose content">
      {#if firstDifference}
        <p class="notice warning">
          <strong>The runs part at step {(firstDifference.left ?? firstDifference.right)?.step}.</strong>
        </p>
      {:else if diff.left_status === diff.right_status}
        <p class={['notice', reducedMarginCount > 0 ? 'warning' : 'success']}>
          <strong>Both runs took the same actions and ended alike.</strong>
          {#if reducedMarginCount > 0}The later one was less sure at {pluralize(reducedMarginCount, 'step')}.{/if}
        </p>
      {:else}
        <p class="notice warning"><strong>Both runs took the same actions, but ended differently.</strong></p>
      {/if}
      {#if diff.page_change.length > 0}
        <section class="card stack padded">
          <h2 class="caption">How the later run's page differed there</h2>
          <DiffLines lines={diff.page_change} />
        </section>
      {/if}
      <table class="card">
        <thead>
          <tr>
            {@render heading('Earlier', left, diff.left_status)}{@render heading('Later', right, diff.right_status)}
          </tr>
        </thead>
        <tbody>
          {#each diff.rows as row, index (index)}
            <tr class={{ differs: !row.same }}>
              {@render cell(left, row.left)}{@render cell(right, row.right, row.margin_shrank)}
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
  {:catch error}
    <EmptyState icon={GitCompareArrows} text={error} />
  {/await}
</PageLayout>

<style>
  .content {
    padding: 16px max(16px, 50% - 560px);
  }
  .content > * {
    flex: none;
  }
  table {
    width: 100%;
    overflow: hidden;
    border-spacing: 0;
    table-layout: fixed;
  }
  th {
    padding: 8px 12px;
    font-weight: 600;
    text-align: left;
  }
  td {
    height: 30px;
    padding: 0;
    border-top: 1px solid var(--border);
  }
  th + th,
  td + td {
    border-left: 1px solid var(--border);
  }
  .run-name {
    font-weight: 440;
  }
  .missing {
    padding: 0 12px;
  }
  .differs {
    background: var(--warning-background);
  }
</style>
