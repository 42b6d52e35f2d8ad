<!-- The details of an approval request: its object, amount, held request and changed fields, then their context. -->
<script lang="ts">
  import type { ApprovalRequest } from '../bindings';
  import DiffLines from '../components/DiffLines.svelte';
  import RevealButton from './RevealButton.svelte';

  const { runId, card }: { runId: string; card: ApprovalRequest } = $props();
  const { scene } = $derived(card);
  const changes = $derived(scene.changed_fields ?? []);
  // A private field is listed even if it changed, because its change omits the last digits of its value.
  const otherFields = $derived(
    scene.fields?.filter(
      (field) => field.private || (field.value && changes.every(({ name }) => name !== field.name)),
    ) ?? [],
  );
  const contextText = $derived(scene.dialog || scene.nearby_text);
</script>

{#snippet textWithTokens(text: string)}
  {#each text.split(/(‹[^‹›]+›)/) as part, index (index)}
    {const suffix = $derived(card.endings.find(({ token }) => token === part))}
    {#if suffix}<RevealButton {runId} {...suffix} />{:else}{part}{/if}
  {/each}
{/snippet}

{#snippet fieldValue(value: string)}
  {#if value}{@render textWithTokens(value)}{:else}<i>empty</i>{/if}
{/snippet}

{#if card.changed.length > 0}
  <div class="stack changed">
    <strong class="warning">The page changed, so the last card lapsed. Check it again.</strong>
    <DiffLines lines={card.changed} />
  </div>
{/if}
{#if card.object || card.amount || card.held_request || changes.length > 0}
  <dl class="key-values labels summary">
    {#if card.object}<dt>Object</dt>
      <dd><strong>{@render textWithTokens(card.object)}</strong></dd>{/if}
    {#if card.amount}<dt>Amount</dt>
      <dd><strong>{card.amount}</strong></dd>{/if}
    {#if card.held_request}
      {const { method, origin, path, operation } = $derived(card.held_request)}
      <dt>Request</dt>
      <dd>
        <code>{method} {origin}{path}{operation ? ` (${operation})` : ''}</code>
        <span class="chip warning">held, not sent</span>
      </dd>
      <dt>After</dt>
      <dd>{card.caption}</dd>
    {/if}
    {#if changes.length > 0}
      <dt>Changes</dt>
      <dd>
        <ul class="changes" aria-label="Changed fields">
          {#each changes as change, index (index)}
            <li>
              <span title={change.group}>{change.name || change.group || change.hints || 'A field'}</span>
              <span>
                <span class="muted">{@render fieldValue(change.old_value)}</span> →
                <strong>{@render fieldValue(change.new_value)}</strong>
              </span>
            </li>
          {/each}
        </ul>
      </dd>
    {/if}
  </dl>
{/if}
<div class="columns">
  <dl class="key-values labels">
    <dt>Why</dt>
    <dd>{card.why}</dd>
    {#if scene.destination && !card.held_request}
      <dt>Goes to</dt>
      <dd>{scene.submits ? `${scene.submits.method.toUpperCase()} ` : ''}{scene.destination}</dd>
    {:else}
      <dt>Page</dt>
      <dd>{scene.url}</dd>
    {/if}
    {#if card.next_best}<dt>Next best</dt>
      <dd>{card.next_best}</dd>{/if}
    {#if card.picture}<dt>Target</dt>
      <dd><img src="data:image/jpeg;base64,{card.picture}" alt="The control on the page" /></dd>{/if}
  </dl>
  <dl class="key-values">
    {#each otherFields as field, index (index)}
      <dt class="truncate" title={field.name}>{field.name}</dt>
      <dd>
        {#if field.private && !field.value.includes('‹')}•••• {field.value}{:else}{@render textWithTokens(
            field.value,
          )}{/if}
      </dd>
    {/each}
    {#if contextText}
      <dt>{scene.dialog ? 'Dialog' : 'Context'}</dt>
      <dd class={{ muted: !scene.dialog }}>
        {#each contextText.split('\n') as line, index (index)}<p>{@render textWithTokens(line)}</p>{/each}
      </dd>
    {/if}
  </dl>
</div>

<style>
  .changed {
    gap: 4px;
    margin-bottom: 10px;
  }
  .labels {
    grid-template-columns: 56px 1fr;
    font-size: 12px;
  }
  .summary {
    margin-bottom: 8px;
    padding-bottom: 8px;
    border-bottom: 1px solid var(--border);
  }
  .changes {
    display: grid;
    grid-template-columns: fit-content(40%) 1fr;
    gap: 3px 14px;
  }
  .changes li {
    display: grid;
    grid-column: span 2;
    grid-template-columns: subgrid;
  }
  .columns {
    display: grid;
    grid-template-columns: 1fr 1fr;
    align-items: start;
    gap: 20px;
    font-size: 12px;
  }
  img {
    display: block;
    image-rendering: optimizeQuality;
    max-width: 100%;
    max-height: clamp(56px, 7vh, 84px);
    border: 1px solid var(--border);
    border-radius: 4px;
  }
</style>
