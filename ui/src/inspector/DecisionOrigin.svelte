<!-- Who made a decision, where its probabilities come from, and why the fallback was asked. -->
<script lang="ts">
  import type { Decision } from '../bindings';

  const { decision }: { decision: Decision } = $props();
  const SOURCES = {
    measured: { tone: '', title: "Computed from the log probabilities of the model's tokens" },
    stated: { tone: 'warning', title: 'The model wrote these numbers itself, so they may be poorly calibrated' },
  };
  const sources = $derived(new Set(decision.heads.flatMap((question) => question.source ?? [])));
</script>

{#if decision.decider || sources.size > 0}
  <div class="row small origin">
    <p class="truncate grow muted" title={decision.decider}>
      {#if decision.decider}Decided by <strong>{decision.decider}</strong>{/if}
    </p>
    {#each sources as source (source)}
      <span class="chip {SOURCES[source].tone}" title={SOURCES[source].title}>{source} probabilities</span>
    {/each}
  </div>
{/if}
{#if decision.escalation_cause}
  <p class="notice small"><strong>Escalated.</strong> {decision.escalation_cause}</p>
{/if}

<style>
  .origin {
    min-height: 22px;
    padding: 0 12px;
  }
  .notice {
    margin: 4px 12px 0;
    padding: 5px 8px;
    overflow-wrap: anywhere;
  }
</style>
