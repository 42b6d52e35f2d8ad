<script lang="ts">
  import type { Run } from '../run/run.svelte';
  import { explainer } from '../state/explainer.svelte';
  import ToolPanel from './ToolPanel.svelte';

  const { run }: { run: Run } = $props();
  let name = $state('');

  // Clear the results when the displayed step changes.
  $effect(() => {
    void run.stepIndex;
    return () => explainer.clear();
  });

  function onsubmit(event: Event) {
    event.preventDefault();
    if (name.trim()) void explainer.explainName(run, name.trim());
  }
</script>

<ToolPanel title="Why not this?">
  {#snippet form()}
    <form class="row" {onsubmit}>
      <input
        class="grow"
        aria-label="Name of the control"
        placeholder="Click the page, or type a name for what you cannot see"
        bind:value={name}
        {@attach (field) => field.focus()}
      />
    </form>
  {/snippet}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
  <ul class="stack scroll small" aria-live="polite" tabindex="0">
    {#each explainer.results as { label, text }, index (index)}
      <li><span class="chip warning">{label}</span> {text}</li>
    {:else}
      <li class="muted">Learn whether it was hidden, covered, cut by the budget, or offered and scored low.</li>
    {/each}
  </ul>
</ToolPanel>

<style>
  /* The height is fixed so that a new result does not move the page under the pointer. */
  ul {
    gap: 4px;
    height: 42px;
  }
</style>
