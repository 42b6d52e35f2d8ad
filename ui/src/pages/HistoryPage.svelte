<script lang="ts">
  import { GitCompareArrows, History, SearchX, Trash2 } from 'lucide';

  import { type RunSummary, commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import EmptyState from '../components/EmptyState.svelte';
  import PageLayout from '../components/PageLayout.svelte';
  import StatusIcon from '../components/StatusIcon.svelte';
  import VirtualList from '../components/VirtualList.svelte';
  import {
    formatBytes,
    pluralize,
    formatDate,
    formatDuration,
    formatEnumName,
    getHostname,
    getStatusBadge,
  } from '../format';
  import { app } from '../state/app.svelte';
  import { confirmation } from '../state/confirmation.svelte';
  import { openRun } from '../state/files';
  import { view } from '../state/view.svelte';

  let runs: RunSummary[] | undefined = $state.raw();
  let search = $state('');

  const getBadge = (run: RunSummary) => getStatusBadge(run.status, run.live);
  const formatApprovals = (run: RunSummary) =>
    run.approvals
      .map(({ outcome, by, action }) => `${formatEnumName(outcome)}${by ? ` by ${by}` : ''}: ${action}`)
      .join(' · ');

  const matchingRuns = $derived.by(() => {
    const terms = search.toLowerCase().split(/\s+/);
    return (runs ?? []).filter((run) => {
      const text = [
        run.title,
        run.url,
        run.message,
        run.decider,
        run.client,
        ...run.denials,
        getBadge(run).label,
        formatDate(run.started),
        formatApprovals(run),
      ];
      return terms.every((term) => text.join(' ').toLowerCase().includes(term));
    });
  });
  const formatDiskUsage = (summaries: RunSummary[]) =>
    formatBytes(summaries.reduce((sum, run) => sum + run.kilobytes * 1000, 0));

  const loadRuns = async () => (runs = await commands.listRuns());
  /** A live run can be checked for comparison but cannot be deleted. */
  const deletable = $derived(runs?.filter((run) => !run.live && view.checkedRunIds.includes(run.dir)) ?? []);
  const hasChecked = $derived(view.checkedRunIds.length > 0);

  // Reload when a run starts or ends.
  $effect(() => {
    void app.runs.filter((run) => run.live);
    void loadRuns();
  });

  function setChecked(dir: string, checked: boolean) {
    view.checkedRunIds = checked ? [...view.checkedRunIds, dir] : view.checkedRunIds.filter((other) => other !== dir);
  }

  async function deleteChecked() {
    const targets = deletable;
    const text = `Their journals, frames and approval records (${formatDiskUsage(targets)}) are removed for good.`;
    if (
      !(await confirmation.confirm({
        title: `Delete ${pluralize(targets.length, 'run')}?`,
        text,
        confirmLabel: 'Delete for good',
      }))
    )
      return;
    try {
      for (const { dir } of targets) {
        await commands.deleteRun(dir);
        app.closeRun(dir);
        setChecked(dir, false);
      }
    } finally {
      await loadRuns();
    }
  }
</script>

<PageLayout title="History">
  {#snippet actions()}
    <span class="numeric muted" role="status">
      {#if hasChecked}
        {view.checkedRunIds.length} ticked{view.checkedRunIds.length === 1 ? ' · tick one more to compare' : ''}
      {:else if runs}
        {pluralize(runs.length, 'run')} · {formatDiskUsage(runs)} on disk
      {/if}
    </span>
    <input type="search" aria-label="Search the history" placeholder="Search runs and approvals" bind:value={search} />
    <Button
      label={hasChecked ? 'Tick none' : 'Tick all'}
      disabled={!hasChecked && matchingRuns.length === 0}
      onclick={() => (view.checkedRunIds = hasChecked ? [] : matchingRuns.map(({ dir }) => dir))}
    />
    <Button
      label="Compare"
      icon={GitCompareArrows}
      title="Tick two runs"
      disabled={view.checkedRunIds.length !== 2}
      onclick={() => (view.page = 'compare')}
    />
    <Button variant="danger" label="Delete" icon={Trash2} disabled={deletable.length === 0} onclick={deleteChecked} />
  {/snippet}
  {#if matchingRuns.length > 0}
    <div class="list">
      <VirtualList label="Past runs" items={matchingRuns} rowHeight={52}>
        {#snippet row(run)}
          {const { label, tone } = $derived(getBadge(run))}
          <label class="checkbox">
            <input
              type="checkbox"
              aria-label="Tick {run.title}, {formatDate(run.started)}"
              bind:checked={() => view.checkedRunIds.includes(run.dir), (checked) => setChecked(run.dir, checked)}
            />
          </label>
          <button type="button" class="list-row" onclick={() => openRun(run.dir)}>
            <StatusIcon {tone} />
            <span class="grow label-group">
              <span class="truncate">
                <strong>{run.title}</strong>
                <span class="muted">{run.title.includes(getHostname(run.url)) ? '' : getHostname(run.url)}</span>
              </span>
              {#if run.denials.length > 0}
                <span class="truncate warning small" title={run.denials.join('\n')}>{run.denials.join(' ')}</span>
              {:else}
                <span class="truncate muted small">{formatApprovals(run) || run.message}</span>
              {/if}
            </span>
            {#if run.is_read_only}<span class="chip accent">read-only</span>{/if}
            {#if run.unknown_outcome}<span class="chip error" title={run.unknown_outcome}>outcome unknown</span>{/if}
            <span class="numeric {tone}">{label}</span>
            <span class="numeric muted narrow">{pluralize(run.steps, 'step')}</span>
            <span class="numeric muted narrow">{formatDuration(run.duration_ms)}</span>
            <span class="numeric muted narrow">{formatDiskUsage([run])}</span>
            <span class="numeric muted date">{formatDate(run.started)}</span>
          </button>
        {/snippet}
      </VirtualList>
    </div>
  {:else if runs}
    <EmptyState
      icon={search ? SearchX : History}
      text={search ? 'No run matches that search.' : 'Every run is kept here, with its approvals.'}
    />
  {:else}
    <EmptyState icon={History} text="Reading the runs…" />
  {/if}
</PageLayout>

<style>
  .list {
    display: flex;
    flex: 1;
    flex-direction: column;
    background: var(--panel);
  }
  .list :global(li) {
    border-bottom: 1px solid var(--border);
  }
  .checkbox {
    display: flex;
    flex: none;
    align-items: center;
    height: 100%;
    padding: 0 8px 0 20px;
  }
  .list-row {
    gap: 10px;
    padding-left: 8px;
  }
  .narrow {
    width: 64px;
  }
  .date {
    width: 140px;
  }
</style>
