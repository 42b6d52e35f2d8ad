<script lang="ts">
  import { NotebookPen } from 'lucide';

  import type { NoteKind } from '../bindings';
  import Button from '../components/Button.svelte';
  import CitationQuote from '../components/CitationQuote.svelte';
  import EmptyState from '../components/EmptyState.svelte';
  import type { Tone } from '../format';
  import type { Run } from '../run/run.svelte';

  const { run }: { run: Run } = $props();
  const TONES: Record<NoteKind, Tone> = {
    info: 'muted',
    fact: 'success',
    refusal: 'error',
    recovery: 'warning',
    waited: 'muted',
    warning: 'warning',
    person: 'accent',
  };
  // Notes arrive in time order, but a user can add one to an earlier step.
  const notes = $derived(run.notes.toSorted((a, b) => a.step - b.step));
  let text = $state('');

  async function onsubmit(event: Event) {
    event.preventDefault();
    await run.addNote(text.trim());
    text = '';
  }
</script>

{#if notes.length > 0}
  <ul class="scroll grow small" aria-label="Notes">
    {#each notes as note, index (index)}
      <li class={{ current: note.step === run.step?.number }}>
        <button
          type="button"
          class="numeric muted"
          aria-label="Go to step {note.step}"
          onclick={() => run.selectStepByNumber(note.step)}
        >
          {note.step || ''}
        </button>
        <div>
          <p><span class="chip {TONES[note.kind]}">{note.kind}</span> {note.text}</p>
          {#if note.citation}<CitationQuote citation={note.citation} />{/if}
        </div>
      </li>
    {/each}
  </ul>
{:else}
  <EmptyState icon={NotebookPen} text="What the run finds, refuses or waits for is noted here." />
{/if}
<form class="row" {onsubmit}>
  <input
    class="grow small"
    aria-label="Your note"
    placeholder="Your note on step {run.step?.number ?? 0}"
    bind:value={text}
  />
  <Button type="submit" label="Add" disabled={!text.trim()} />
</form>

<style>
  ul {
    padding: 4px 0;
  }
  li {
    display: grid;
    grid-template-columns: 22px 1fr;
    align-items: start;
    gap: 8px;
    padding: 4px 12px;
  }
  .current {
    box-shadow: inset 2px 0 var(--accent);
  }
  p {
    white-space: pre-line;
  }
  form {
    flex: none;
    padding: 8px 12px;
    border-top: 1px solid var(--border);
  }
</style>
