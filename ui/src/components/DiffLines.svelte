<!-- Diff lines, each prefixed with "+ " (added) or "- " (removed). -->
<script lang="ts">
  const { lines }: { lines: string[] } = $props();
</script>

<ul>
  {#each lines as line, index (index)}
    <li class={{ success: line.startsWith('+ '), error: line.startsWith('- ') }}><code>{line}</code></li>
  {/each}
</ul>

<style>
  ul {
    flex: none;
    overflow: hidden;
    border-radius: 4px;
  }
  li {
    padding: 0 6px 0 20px;
    text-indent: -14px;
  }
  .success {
    background: var(--success-background);
  }
  .error {
    background: var(--error-background);
  }
</style>
