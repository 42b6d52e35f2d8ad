<script lang="ts">
  import { type Citation, commands } from '../bindings';

  /** `number` is the citation's reference number in the answer. */
  const { citation, number }: { citation: Citation; number?: number } = $props();
</script>

<blockquote class="small">
  <p>{number ? `[${number}] ` : ''}“{citation.quote}”</p>
  <button
    type="button"
    class="accent truncate"
    title="Open in your browser"
    onclick={() => commands.openLink(citation.link)}
  >
    {citation.url}
  </button>
</blockquote>

<style>
  blockquote {
    margin-top: 4px;
    padding-left: 8px;
    border-left: 2px solid var(--border-strong);
  }
  button {
    max-width: 100%;
  }
  button:hover {
    text-decoration: underline;
  }
</style>
