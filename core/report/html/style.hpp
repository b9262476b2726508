#pragma once

#include "report/html/markup.hpp"

namespace fabricgate::report::html {

// Blue means healthy and orange means faulty. Colour is never the only sign: a word, shape or number repeats it.
inline constexpr Pattern style = R"css(
:root{color-scheme:light;--ink:#1b2027;--soft:#56606c;--rule:#d5d9df;--wash:#f4f5f7;--blue:#1d5a9b;--orange:#ad4300}
*{box-sizing:border-box;print-color-adjust:exact;-webkit-print-color-adjust:exact}
body{max-width:960px;margin:0 auto;padding:28px 32px 48px;background:#fff;color:var(--ink);overflow-wrap:anywhere;
font:14px/1.5 system-ui,"Segoe UI","Helvetica Neue","Liberation Sans",Arial,sans-serif;
font-variant-numeric:tabular-nums}
code,pre{font:12px/1.5 ui-monospace,Menlo,Consolas,"Liberation Mono",monospace}
pre{margin:6px 0;padding:8px 12px;background:var(--wash);white-space:pre-wrap}
.reasons{margin:10px 0 0;padding:0;list-style:none}.reasons li{margin-top:3px}
a{color:var(--blue)}p,ul{margin:6px 0}ul{padding-left:20px}
h1{margin:0;font-size:26px;line-height:1.2}
h2{margin:34px 0 10px;padding-bottom:4px;border-bottom:1px solid var(--ink);font-size:18px}
h3{margin:20px 0 6px;font-size:15px}h4{margin:14px 0 4px;font-size:13px}
h2,h3,h4,.lead{break-after:avoid}
.soft,figcaption,.lead,nav{color:var(--soft);font-size:12.5px;font-weight:400}
.masthead{display:flex;flex-wrap:wrap;justify-content:space-between;gap:0 24px;margin-bottom:14px}
.notice{margin:0 0 12px;padding:7px 14px;border:1px solid var(--ink)}
nav{display:flex;flex-wrap:wrap;gap:2px 18px;margin-top:12px}
.pass,.healthy,.accepted{--tone:var(--blue);--tint:#eef4fb;--shape:circle(50%)}
.fail,.error,.faulty,.rejected{--tone:var(--orange);--tint:#fdf2e9;
--shape:polygon(18% 0,50% 32%,82% 0,100% 18%,68% 50%,100% 82%,82% 100%,50% 68%,18% 100%,0 82%,32% 50%,0 18%)}
.inconclusive,.warning,.undecided{--tone:#6e5200;--tint:#fbf7e6;--shape:polygon(50% 0,100% 100%,0 100%)}
.info,.skipped,.plan{--tone:var(--soft);--tint:var(--wash);--shape:inset(25%)}
.badge{color:var(--tone);font-weight:700;text-transform:capitalize;white-space:nowrap}
.badge::before{content:"";display:inline-block;width:.74em;height:.74em;margin-right:.4em;background:var(--tone);
clip-path:var(--shape)}
h3 .badge,h4 .badge{margin-right:.5em}
.verdict{padding:16px 20px;border-left:6px solid var(--tone);background:var(--tint)}
.verdict.inconclusive,.verdict.undecided{border-left-style:dashed}.headline{font-size:17px}
dl{display:grid;grid-template-columns:130px minmax(0,1fr);gap:2px 14px;margin:8px 0}
dt{color:var(--soft)}dd{margin:0}dd pre{margin:0 0 4px}
article{margin:14px 0;padding-left:14px;border-left:3px solid var(--tone)}
article h3,article h4{margin:0;font-size:14px}article dl{grid-template-columns:113px minmax(0,1fr);margin:4px 0}
.scroll{margin:8px 0;overflow-x:auto}
table{width:100%;border-collapse:collapse;font-size:12.5px;overflow-wrap:break-word}
th,td{padding:2px 10px;border-bottom:1px solid #e6e9ed;text-align:left;vertical-align:top}
thead th{border-color:var(--soft);color:var(--soft);font-weight:600;vertical-align:bottom}
.n{text-align:right;white-space:nowrap}.prose{min-width:110px;overflow-wrap:anywhere}
tr.noted td{border-bottom:0}
tr.key{background:var(--wash);font-weight:700}.bar{width:28%;min-width:120px;vertical-align:middle}
figure{margin:14px 0}.plot{padding:26px 140px 48px 52px}svg{display:block;overflow:visible}
svg text{fill:var(--soft);font-size:12px}svg line{stroke:#e6e9ed}svg .axis{stroke:var(--soft)}
svg .measured{--tone:var(--blue)}svg .floor{--tone:var(--orange);stroke-dasharray:7 4}
svg .rate{--tone:var(--ink)}svg .baseline{--tone:#6b7480;stroke-dasharray:2 3}
svg g line{stroke:var(--tone);stroke-width:1.5}svg .measured line{stroke-width:2.2}svg .rate line{stroke-width:1}
svg g circle,svg g text,svg g rect{fill:var(--tone)}svg g text{font-weight:600}
svg .ring{fill:none;stroke:var(--ink);stroke-width:1.3}svg .spread{stroke:var(--ink);stroke-width:1.5}
.grid table{width:auto}
.grid td{min-width:52px;padding:2px 4px;border:1px solid #fff;text-align:center;vertical-align:middle;
white-space:nowrap}
.grid th{max-width:230px;padding:2px 6px;border:0;vertical-align:middle}
.grid thead th{font-size:11.5px;text-align:center;vertical-align:bottom}.grid thead th:first-child{text-align:left}
.grid tbody th{padding-left:0;font-weight:600}.grid thead th:first-child{padding-left:0}
.grid tbody th .badge{margin-left:8px;font-size:11.5px}
.dense td{min-width:21px;padding:1px 0;font-size:10px;line-height:1.15}.dense td b{display:block}
.dense thead th{padding:4px 0;line-height:1.2}.dense thead span{max-height:130px;writing-mode:vertical-rl;rotate:180deg}
.dense tbody th{min-width:64px}.dense tbody th .badge{display:block;margin:0}
.h0{background:#b84a00;color:#fff}.h1{background:#f2a65e}.h2{background:#fbe3c6}
.h3{background:#dce9f6}.h4{background:#aecbe9}.h5{background:#6fa3d6}
.far{background:#eef0f3}.farthest{background:#d5d9df}
.none{background:repeating-linear-gradient(135deg,#fff 0 3px,#cfd3d9 3px 4px)}
.flagged{box-shadow:inset 0 0 0 2px var(--ink);font-weight:700}td b{margin:0 2px}
.legend{display:flex;flex-wrap:wrap;gap:3px 14px;margin:6px 0;color:var(--soft);font-size:12px;break-after:avoid}
.legend i{display:inline-block;width:16px;height:11px;margin-right:5px;vertical-align:-1px}
.strips{display:flex;flex-wrap:wrap;gap:1px 14px;font-size:10px;line-height:12px}
.strips div{display:flex;max-width:100%;break-inside:avoid}
.strips span{width:var(--name);flex:none;padding-right:4px}
.strips i{flex:0 1 auto;width:var(--cell);margin-right:1px}.strips .flagged{background:var(--ink)}
.maps{display:flex;flex-wrap:wrap;gap:0 32px}.maps figure{max-width:100%;margin:8px 0}
.maps figcaption{width:0;min-width:max(100%,240px)}
.pairs{--across:780px;--cell:min(var(--largest-cell,25px),calc(var(--across)/var(--lines)));display:grid;width:max-content;
grid-template:auto repeat(var(--lines),var(--cell))/auto repeat(var(--lines),var(--cell));
font-size:min(10px,calc(var(--cell)*.8));line-height:var(--cell)}
.pairs span{overflow:hidden;white-space:nowrap;text-overflow:ellipsis}
.pairs .row{max-width:130px;padding-right:5px;text-align:right}
.pairs .column{max-height:130px;padding-top:5px;writing-mode:vertical-rl;rotate:180deg}
.pairs .faulty{color:var(--orange);font-weight:700}
.pairs i{overflow:hidden;margin:0 1px 1px 0;font-style:normal;text-align:center;white-space:nowrap}
.pairs b{border:2px solid var(--ink);margin:-1px 0 0 -1px;pointer-events:none}
.pairs u{grid-area:2/2/-1/-1;background:0 0/var(--cell) var(--cell);
background-image:linear-gradient(to left,#e6e9ed 1px,#0000 0),linear-gradient(to top,#e6e9ed 1px,#0000 0)}
.untried{border:1px solid var(--rule)}
@media(max-width:620px){body{padding:16px 14px}dl,article dl{display:block}dd{margin-bottom:5px}
table{font-size:11px}th,td{padding:2px 4px}th.n,.key .n{white-space:normal}
.plot{padding-right:112px;padding-left:42px}svg text{font-size:10px}svg .minor{display:none}}
@page{margin:15mm 13mm;@bottom-right{content:counter(page) " / " counter(pages);font:9px sans-serif}}
@media print{body{max-width:none;padding:0;font-size:12px}nav{display:none}a{color:inherit;text-decoration:none}
.scroll{overflow:visible}table{font-size:10.5px}th,td{overflow-wrap:anywhere}code,pre{font-size:10px}
.grid td{min-width:40px}.dense td{min-width:18px;font-size:8px}
.pairs{--across:580px}
tr,figure,article,.verdict{break-inside:avoid}}
)css";

// Added for an acceptance, whose first screen holds much more.
inline constexpr Pattern acceptance_style = R"css(
body{--largest-cell:32px;max-width:1184px;padding-top:14px}.masthead{margin-bottom:8px}
.notice{margin-bottom:6px;padding:2px 14px;font-size:13px}
.verdict{padding:10px 20px 6px}.verdict p{margin:2px 0}.subject{margin-left:.4em}
header h3{margin:10px 0 2px;font-size:13.5px}header dl,header p{margin:2px 0}
.facts,.criteria,.untested{font-size:12.5px;line-height:1.4}
.facts dl,.criteria dl{grid-template-columns:repeat(2,max-content minmax(0,1fr));gap:1px 12px}
.facts dl{margin-top:8px}.untested dl{grid-template-columns:max-content minmax(0,1fr);gap:1px 12px}
header dt{max-width:150px}
.obstacles table{line-height:1.35}.obstacles :is(th,td){padding:3px 14px 3px 0}
.obstacles td:nth-child(2){min-width:80px;max-width:170px}.obstacles td:nth-child(4){width:36%}
.by-stage th.n{width:7.6%}.by-stage :is(th,td){padding:1px 4px;border:1px solid #fff}.by-stage thead th{border-bottom-color:var(--soft)}
td:has(>.good){background:#eef4fb}.by-stage td:has(>b.error){background:#fbe3c6}
.by-stage td:has(>b.undecided){background:#fbf7e6}
.history td:nth-child(n+5){white-space:nowrap}td>b{margin:0}td>b.badge{text-transform:none}
#scale .plot{padding-right:170px}#scale dl{font-size:12.5px}
#scale :is(th,td):nth-child(3n+2){border-left:1px solid var(--rule)}
svg .first{--tone:var(--blue)}svg .second{--tone:#7b3fa0}svg .third{--tone:#0b7a66}
svg :is(.first,.second,.third) line{stroke-width:2.2}svg g.limit line{stroke-width:1.2;stroke-dasharray:6 4}
svg line.stem{stroke:var(--tone)}svg g.limit text{font-weight:400}svg text.failed{fill:var(--orange);font-size:22px;font-weight:700}
.parties{display:flex;flex-wrap:wrap;gap:16px 48px;margin-top:18px}.parties div{flex:1 1 240px}
.parties p{height:40px;margin:0;padding-top:22px;border-bottom:1px solid var(--ink);color:var(--soft);font-size:11px}
.parties .tall{height:64px;padding-top:46px}
@media(max-width:620px){#scale .plot{padding-right:140px}}
@media print{body{max-width:none;padding:0}#sign,#pairs{break-inside:avoid}
.facts,.criteria,.untested,.notice,.lead,.soft,figcaption,#scale dl{font-size:10.5px}.criteria dl{grid-template-columns:max-content 1fr}
th,td{padding:2px 5px;overflow-wrap:break-word}.by-stage table{font-size:8.5px}.by-stage :is(th,td){padding:1px 2px}
.history td:nth-child(n+5){white-space:normal;min-width:76px}#scale th.n{white-space:normal}}
)css";

}  // namespace fabricgate::report::html
