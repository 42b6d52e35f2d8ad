<script lang="ts">
  import { ChevronsDown, ChevronsUp, ReceiptText } from 'lucide';

  import Button from '../components/Button.svelte';
  import EmptyState from '../components/EmptyState.svelte';
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import type { Run } from '../run/run.svelte';
  import { view } from '../state/view.svelte';
  import DecisionPane from './DecisionPane.svelte';
  import ElementList from './ElementList.svelte';
  import NotesTab from './NotesTab.svelte';
  import RequestTab from './RequestTab.svelte';
  import ResultTab from './ResultTab.svelte';

  const { run }: { run: Run } = $props();
  const tabs: { value: typeof view.tab; label: string; badge?: number }[] = $derived([
    { value: 'elements', label: 'Elements', badge: run.detail?.observation?.controls.length },
    { value: 'result', label: 'Result' },
    { value: 'notes', label: 'Notes', badge: run.notes.length },
    { value: 'request', label: 'Request' },
  ]);
</script>

<DecisionPane {run} />
<section aria-label="Details of the step">
  <div class="row tabs">
    <ToggleGroup variant="tabs" label="Details" options={tabs} bind:value={view.tab} />
    <Button
      iconOnly
      label={view.detailsExpanded ? 'Show the decision again' : 'Enlarge the details'}
      icon={view.detailsExpanded ? ChevronsDown : ChevronsUp}
      onclick={() => (view.detailsExpanded = !view.detailsExpanded)}
    />
  </div>
  {#if view.tab === 'elements'}
    <ElementList {run} />
  {:else if view.tab === 'notes'}
    <NotesTab {run} />
  {:else if view.tab === 'request'}
    <RequestTab detail={run.detail} />
  {:else if run.step}
    <ResultTab step={run.step} />
  {:else}
    <EmptyState icon={ReceiptText} text="Each step's timing, receipt and changes appear here." />
  {/if}
</section>

<style>
  section {
    display: flex;
    flex: 8;
    flex-direction: column;
    min-height: 0;
    contain: size;
  }
  .tabs {
    justify-content: space-between;
    gap: 0;
    padding-right: 4px;
    border-block: 1px solid var(--border);
  }
</style>
