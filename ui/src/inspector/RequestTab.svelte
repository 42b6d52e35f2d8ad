<script lang="ts">
  import { Braces, Copy } from 'lucide';

  import type { StepDetail } from '../bindings';
  import Button from '../components/Button.svelte';
  import EmptyState from '../components/EmptyState.svelte';
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import { pluralize, formatDuration } from '../format';

  const { detail }: { detail: Partial<StepDetail> | undefined } = $props();
  const VIEWS = [
    { value: 'request', label: 'Sent' },
    { value: 'reply', label: 'Received' },
    { value: 'page', label: 'Page view' },
  ] as const;
  let selectedView: (typeof VIEWS)[number]['value'] = $state('request');

  const entries = $derived.by(() => {
    const key = selectedView;
    if (key === 'page') {
      const lines = detail?.observation?.lines ?? [];
      return [{ summary: pluralize(lines.length, 'line'), text: lines.map((line) => line.text).join('\n') }];
    }
    return (detail?.model_calls ?? []).map((call) => ({
      summary: `${call.model} · ${formatDuration(call.ms)}${call.retries ? ` · retried ${pluralize(call.retries, 'time')}` : ''}`,
      text: call[key],
    }));
  });

  function prettyPrint(json: string): string {
    try {
      return JSON.stringify(JSON.parse(json), null, 1);
    } catch {
      return json;
    }
  }
</script>

<div class="view-switch">
  <ToggleGroup label="Part of the exchange" options={[...VIEWS]} bind:value={selectedView} />
</div>
{#if entries.length > 0}
  <div class="scroll entries">
    {#each entries as { summary, text }, index (index)}
      <div class="row">
        <span class="grow muted small">{summary}</span>
        <Button iconOnly label="Copy the exact text" icon={Copy} onclick={() => navigator.clipboard.writeText(text)} />
      </div>
      <!-- A wrapped line continues at its own indentation. -->
      <pre>{#each prettyPrint(text).split('\n') as line, index (index)}<span
            style:padding-left="{line.search(/\S|$/) + 1}ch">{line.trimStart()}</span
          >{/each}</pre>
    {/each}
  </div>
{:else}
  <EmptyState icon={Braces} text="This step made no request." />
{/if}

<style>
  .view-switch {
    padding: 8px 12px 0;
  }
  pre span {
    display: block;
    text-indent: -1ch;
  }
  .entries {
    padding: 0 12px 12px;
  }
</style>
