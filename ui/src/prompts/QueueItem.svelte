<!-- An open prompt in the sidebar's queue. -->
<script lang="ts">
  import type { Prompt } from '../bindings';
  import { getHostname } from '../format';
  import type { Run } from '../run/run.svelte';
  import { app } from '../state/app.svelte';
  import TimeLeft from './TimeLeft.svelte';

  const { run, prompt }: { run: Run; prompt: Prompt } = $props();
  const { about } = $derived(prompt);
  const site = $derived.by(() => {
    if (about.type === 'site') return about.site;
    if (about.type === 'approval') return getHostname(about.card.held_request?.origin ?? about.card.scene.url);
    return getHostname(about.type === 'scope' ? about.url : run.state.url);
  });
</script>

<button type="button" class="label-group" onclick={() => app.showPrompt(run)}>
  <span class="prompt-title">{run.promptTitle}</span>
  <span class="row tight small">
    <span class="grow truncate" title={site}>{site}</span>
    {#if about.type === 'approval' && about.card.amount}<strong class="numeric">{about.card.amount}</strong>{/if}
  </span>
  <span class="row tight muted small">
    <span class="grow truncate">{run.title}</span>
    {#if !run.state.is_manual_control}<span class="numeric"><TimeLeft {run} {prompt} /> left</span>{/if}
  </span>
</button>

<style>
  button {
    gap: 2px;
    width: 100%;
    margin-bottom: 4px;
    padding: 5px 8px;
    border-radius: var(--radius);
    background: var(--warning-background);
    box-shadow: inset 0 0 0 1px var(--warning-border);
    line-height: 1.3;
  }
  .prompt-title {
    max-height: 3.9em;
    overflow: hidden;
  }
</style>
