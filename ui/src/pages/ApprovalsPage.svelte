<script lang="ts">
  import { Download, SearchX, ShieldCheck } from 'lucide';

  import { type Approval, type ApprovalList, type ApprovalOutcome, commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import EmptyState from '../components/EmptyState.svelte';
  import PageLayout from '../components/PageLayout.svelte';
  import VirtualList from '../components/VirtualList.svelte';
  import { type Tone, formatDate, pluralize } from '../format';
  import { createLatestJobRunner } from '../job-runners';
  import { app } from '../state/app.svelte';
  import { openRun } from '../state/files';
  import { toasts } from '../state/toasts.svelte';

  const TONES: Record<ApprovalOutcome, Tone> = {
    approved: 'success',
    allowed: 'accent',
    denied: 'error',
    blocked: 'error',
    expired: 'warning',
    unanswered: 'warning',
    invalidated: 'muted',
  };
  let list: ApprovalList | undefined = $state.raw();
  let search = $state('');
  let loadCount = $state(0);
  const runLatestLoad = createLatestJobRunner();
  const runLatestSearch = createLatestJobRunner();
  /** It changes when a run starts or ends, and when a prompt opens or closes. */
  const liveRunsKey = $derived(app.runs.map((run) => run.live && `${run.id}:${run.prompt?.id}`).join());

  $effect(() => {
    void liveRunsKey;
    void runLatestLoad(async () => {
      await commands.loadApprovals();
      loadCount++;
    });
  });

  $effect(() => {
    const text = search;
    if (loadCount > 0) void runLatestSearch(async () => void (list = await commands.searchApprovals(text)));
  });

  /** Omits `request` if `action` or `result` repeats it. */
  function formatDetails({ action, object, request, changes, result }: Approval) {
    const isRepeated = request === action || result?.startsWith(request ?? '');
    return [object, ...changes, !isRepeated && request, result].filter(Boolean).join(' · ');
  }

  async function openStep({ run, step }: Approval) {
    (await openRun(run)).selectStepByNumber(step);
  }
</script>

<PageLayout title="Approvals">
  {#snippet actions()}
    <span class="numeric muted" role="status">{list && pluralize(list.approvals.length, 'record')}</span>
    <input
      type="search"
      aria-label="Search the approvals"
      placeholder="Site, user, client, action"
      bind:value={search}
    />
    <Button
      label="Export CSV"
      icon={Download}
      title="Save the listed records"
      disabled={!list?.approvals.length}
      onclick={async () => toasts.showSavedFile(await commands.exportApprovals(search))}
    />
  {/snippet}
  {#if list?.errors.length}
    <p class="notice warning small" title={list.errors.join('\n')}>
      {pluralize(list.errors.length, 'run')} cannot be read, so this list is incomplete. {list.errors[0]}
    </p>
  {/if}
  {#if list?.approvals.length}
    <div class="list">
      <div class="columns caption headings" aria-hidden="true">
        <span>Time</span><span>Outcome</span><span>Action</span><span class="numeric">Amount</span>
        <span>Site and client</span><span>By</span>
      </div>
      <VirtualList label="Approvals" items={list.approvals} rowHeight={48}>
        {#snippet row(approval, tabindex)}
          {const details = $derived(formatDetails(approval))}
          <button type="button" class="list-row columns" {tabindex} onclick={() => openStep(approval)}>
            <span class="muted small time" title={approval.time}>{formatDate(approval.time)}</span>
            <span><span class="chip {TONES[approval.outcome]}">{approval.outcome}</span></span>
            <span class="label-group" title={`${approval.action}\n${details}`}>
              <span class="truncate">{approval.action}</span>
              <span class="truncate muted small">{details}</span>
            </span>
            <span class="numeric truncate" title={approval.amount}>{approval.amount}</span>
            <span class="label-group">
              <span class="truncate" title={approval.site}>{approval.site}</span>
              <span class="truncate muted small" title={approval.client}>{approval.client}</span>
            </span>
            <span class="small by" title={approval.by}>{approval.by}</span>
          </button>
        {/snippet}
      </VirtualList>
    </div>
  {:else if list}
    <EmptyState
      icon={search ? SearchX : ShieldCheck}
      text={search
        ? 'No approval matches that search.'
        : 'What you approve or deny, and what a rule allows, is listed here.'}
    />
  {:else}
    <EmptyState icon={ShieldCheck} text="Reading the runs…" />
  {/if}
</PageLayout>

<style>
  .notice {
    flex: none;
    border-radius: 0;
  }
  .list {
    display: flex;
    flex: 1;
    flex-direction: column;
    background: var(--panel);
  }
  .list :global(li),
  .headings {
    border-bottom: 1px solid var(--border);
  }
  /* A constant scrollbar width keeps the rows aligned with the headings. */
  .list :global(.scroll) {
    overflow-y: scroll;
  }
  .columns {
    display: grid;
    grid-template-columns: 116px 84px 1fr 88px clamp(110px, 11vw, 220px) clamp(130px, 15vw, 320px);
    align-items: center;
    gap: 16px;
    padding: 0 10px 0 20px;
  }
  .headings {
    flex: none;
    height: 30px;
    padding-right: 20px;
  }
  .columns > .numeric {
    padding-right: 12px;
  }
  .time {
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .by {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 2;
    line-clamp: 2;
  }
</style>
