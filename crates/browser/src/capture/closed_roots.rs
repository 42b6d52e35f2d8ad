//! Finds the closed shadow roots that the hook cannot see: declarative ones, and those from before it was injected.

use chromiumoxide_cdp::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams};
use serde_json::{Value, json};

use crate::{
    BrowserError, Result,
    cdp::COMMAND_TIMEOUT,
    page::{Page, World},
    script::calls,
};

/// Two levels of JSON for each level of the DOM must stay within the parser's recursion limit.
const MAX_DESCRIBED_DEPTH: i64 = 40;

/// Registers every closed shadow root of the document in `world`. Returns whether there is any.
pub async fn register_closed_roots(page: &Page, world: &World) -> Result<bool> {
    let document = page.evaluate(world, "document".to_owned(), COMMAND_TIMEOUT).await?;
    let object_id = document.object_id.ok_or(BrowserError::DocumentDetached)?;
    // Markup is much cheaper to get than a description of every node. The generated type lacks `includeShadowDOM`.
    let parameters = json!({"objectId": object_id, "includeShadowDOM": true});
    let reply = page.browser.cdp.send_raw(&world.session, "DOM.getOuterHTML", &parameters);
    let reply = page.await_reply(world, async { reply.await.map_err(|_| BrowserError::Lost) }, COMMAND_TIMEOUT).await?;
    if reply.is_ok_and(|reply| !reply.get().contains(r#"shadowrootmode=\"closed\""#)) {
        return Ok(false);
    }
    let mut commands = vec![DescribeNodeParams { object_id: Some(object_id.into()), ..Default::default() }];
    let mut has_closed_root = false;
    while let Some(command) = commands.pop() {
        let command = DescribeNodeParams { depth: Some(MAX_DESCRIBED_DEPTH), pierce: Some(true), ..command };
        let reply: Value = page.await_reply(world, page.send(&world.session, &command), COMMAND_TIMEOUT).await?;
        let mut nodes = vec![&reply["node"]];
        while let Some(node) = nodes.pop() {
            let Some(node_id) = node["backendNodeId"].as_i64().map(BackendNodeId::new) else { continue };
            if node["shadowRootType"] == "closed" {
                has_closed_root = true;
                page.call_with_node(world, node_id, calls::register_shadow_root()).await?;
            }
            let is_truncated = node["children"].is_null() && node["childNodeCount"].as_u64() > Some(0);
            if is_truncated && !std::ptr::eq(node, &reply["node"]) {
                commands.push(DescribeNodeParams { backend_node_id: Some(node_id), ..Default::default() });
                continue;
            }
            let children = ["children", "shadowRoots"].into_iter().filter_map(|key| node[key].as_array()).flatten();
            nodes.extend(children.filter(|child| child["shadowRootType"] != "user-agent"));
        }
    }
    Ok(has_closed_root)
}
