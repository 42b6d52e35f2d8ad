<script lang="ts">
  import { TableProperties } from 'lucide';

  import type { Control } from '../bindings';
  import EmptyState from '../components/EmptyState.svelte';
  import VirtualList from '../components/VirtualList.svelte';
  import type { Run } from '../run/run.svelte';
  import { handleControlClick } from '../state/control-click';
  import { view } from '../state/view.svelte';

  const { run }: { run: Run } = $props();
  let filter = $state('');
  const allControls = $derived(run.detail?.observation?.controls ?? []);
  const query = $derived(filter.trim().toLowerCase());
  const controls = $derived(
    query
      ? allControls.filter(({ id, role, name, context = '' }) =>
          `${id} ${role} ${name} ${context}`.toLowerCase().includes(query),
        )
      : allControls,
  );
  /** The step's target, until the user highlights another control on the page or in the chart. */
  let scrollTargetId = $derived(run.targetId);
  const scrollToIndex = $derived(controls.findIndex(({ id }) => id === scrollTargetId));

  $effect(() => {
    if (view.highlight && view.highlight.source !== 'table') scrollTargetId = view.highlight.id;
  });

  function formatStates(control: Control): string {
    const states = [
      control.value ? `= ${control.value}` : control.filled && '= ‹private›',
      control.checked && 'checked',
      control.disabled && 'disabled',
      control.covered_by && 'covered',
      control.off_screen && 'off screen',
      control.repeated && control.context,
    ];
    return states.filter(Boolean).join(' · ');
  }
</script>

{#if allControls.length > 0}
  <input type="search" aria-label="Filter the elements" placeholder="Filter by name, role or row" bind:value={filter} />
  {#if controls.length === 0}<p class="muted small empty">No control matches.</p>{/if}
  <VirtualList label="Elements" items={controls} rowHeight={24} {scrollToIndex}>
    {#snippet row(control, tabindex)}
      {const controlOption = $derived(run.optionsByControl.get(control.id))}
      <button
        type="button"
        {tabindex}
        aria-current={control.id === run.targetId}
        class={['list-row small', { highlighted: control.id === view.highlight?.id }]}
        {...view.getHighlightHandlers(control.id, 'table')}
        onclick={() => handleControlClick(run, control)}
      >
        <span class="numeric muted id">{control.id}</span>
        <span class="truncate muted role">{control.role}</span>
        <span class="truncate grow">{control.name}<span class="muted detail">{formatStates(control)}</span></span>
        <span class={['numeric', { muted: !controlOption?.question.used }]}>
          {controlOption?.question.is_unscored ? '' : controlOption?.option.probability.toFixed(2)}
        </span>
      </button>
    {/snippet}
  </VirtualList>
{:else}
  <EmptyState icon={TableProperties} text="No controls were read." />
{/if}

<style>
  input {
    flex: none;
    margin: 8px 12px 4px;
    appearance: none;
    font-size: 12px;
  }
  .empty {
    padding: 4px 12px;
  }
  .detail {
    margin-left: 6px;
  }
  .id {
    min-width: 22px;
  }
  .role {
    flex: none;
    width: 66px;
  }
</style>
