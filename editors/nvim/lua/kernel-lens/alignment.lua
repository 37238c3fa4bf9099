--- Lines the hints up in a column, and tints the lines whose hint sums up a kernel or a loop.
local M = {}

--- Further right, hints would leave the window.
local LAST_COLUMN = 40
local SAMPLED_LINES = 1000

--- What a narrow window keeps free for the hints themselves.
local HINT_WIDTH = 40

local namespace = vim.api.nvim_create_namespace('kernel-lens.alignment')

--- Past nine lines in ten, in steps of 4 so that typing seldom moves it.
---@param buffer integer
---@return integer
local function hint_column(buffer)
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, SAMPLED_LINES, false)
  local widths = {}
  for _, line in ipairs(lines) do
    widths[#widths + 1] = line:find('%S') and vim.fn.strdisplaywidth(line) or nil
  end
  table.sort(widths)
  local usual = widths[math.floor(#widths * 0.9) + 1] or 0
  return math.min(4 * math.ceil((usual + 1) / 4), LAST_COLUMN)
end

--- For each row with a hint of ours, whether that sums up a kernel or a loop. The server gives a
--- kind only to those.
---@param buffer integer
---@param first integer
---@param last integer
---@return table<integer, boolean>
local function hinted_rows(buffer, first, last)
  local range =
    { start = { line = first, character = 0 }, ['end'] = { line = last, character = 0 } }
  local rows = {}
  for _, found in ipairs(vim.lsp.inlay_hint.get({ bufnr = buffer, range = range })) do
    local client = vim.lsp.get_client_by_id(found.client_id)
    if client and client.name == 'kernel-lens' then
      rows[found.inlay_hint.position.line] = found.inlay_hint.kind ~= nil
    end
  end
  return rows
end

--- Neovim's default colour for hints is too dim to read figures in, most of all on a tinted line.
local function brighten_window()
  local is_default = vim.api.nvim_get_hl(0, { name = 'LspInlayHint' }).link == 'NonText'
  if is_default and not vim.wo.winhighlight:find('LspInlayHint') then
    vim.cmd('setlocal winhighlight+=LspInlayHint:Comment')
  end
end

--- Makes room before the hints in and near the current window's view.
local function align_window()
  local buffer = vim.api.nvim_get_current_buf()
  local window = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local column = math.min(hint_column(buffer), window.width - window.textoff - HINT_WIDTH)
  local first, last =
    math.max(window.topline - 1 - window.height, 0), window.botline + window.height
  vim.api.nvim_buf_clear_namespace(buffer, namespace, first, last)
  local is_headline = hinted_rows(buffer, first, last)
  for offset, line in ipairs(vim.api.nvim_buf_get_lines(buffer, first, last, false)) do
    local row = first + offset - 1
    local room = column - vim.fn.strdisplaywidth(line)
    -- A headline gets no room, so that it stands out from the column and stays in view.
    if is_headline[row] then
      local tint = { line_hl_group = 'KernelLensHeadline' }
      vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, tint)
    elseif is_headline[row] == false and room > 0 then
      -- Of inline texts at one place, the one with the lowest priority comes first.
      local spacer = { virt_text = { { (' '):rep(room) } }, virt_text_pos = 'inline', priority = 0 }
      vim.api.nvim_buf_set_extmark(buffer, namespace, row, #line, spacer)
    end
  end
end

---@param buffer integer
function M.update(buffer)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  if vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
    for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
      vim.api.nvim_win_call(window, brighten_window)
      vim.api.nvim_win_call(window, align_window)
    end
  end
end

return M
