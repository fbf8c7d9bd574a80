select country, count(*) n from dataset group by country order by n desc, country
select upper(country) c, sum(qty) from dataset group by c order by 1
select cast(num_text as int) k, count(*) from dataset group by cast(num_text as int) order by k
select cast(round(cast(num_text as double), 1) as string) k, count(*) from dataset group by round(cast(num_text as double), 1) order by k
select year(to_date(dmy_text, 'dd/MM/yyyy')) y, count(*) from dataset group by to_date(dmy_text, 'dd/MM/yyyy') order by 1, 2
select size(filter(tags, t -> t = 'a')) k, count(*) from dataset group by 1 order by 1
select address.city, count(*) from dataset group by address.city order by city
select address.city, count(*) from dataset group by address order by 1, 2
select country, active, count(*) from dataset group by all order by all
select country, active, count(*) from dataset group by all order by 1, 2
select 5, count(*) from dataset group by 1
select count(*) from dataset group by 'a'
select 'a', count(*) from dataset where false group by all
select country, count(*), grouping(country) from dataset group by rollup(country) order by 3, 1
select active, status, count(*) from dataset group by cube(active, status) order by 1, 2, 3
select active, count(*) from dataset group by active with rollup order by 1, 2
select active, country, sum(qty) from dataset group by grouping sets ((active), (country), ()) order by 1, 2, 3
select active, country, sum(qty) from dataset group by active, country grouping sets ((active), (country)) order by 1, 2, 3 -- refused
select upper(country), count(*) from dataset group by rollup(country) order by 1, 2
select country, count(country) from dataset group by rollup(country) order by 1, 2
select count(*) from dataset where false group by rollup(country)
select count(*) from (select 1 from dataset group by (country, active))
select country from dataset group by country having count(*) > 2 and max(age) > 1 order by 1
select country, sum(qty) qty from dataset group by country having qty > 10 order by qty, 1
select country, sum(qty) qty from dataset group by country having sum(qty) > 10 order by 1
select count(*) from dataset having count(*) > 100
select 1 from dataset having true
select age from dataset group by country
select qty % 2 as qty, count(*) from dataset group by qty order by 1, 2
select -age as age from dataset order by age
select -age as age from dataset order by age + 0
select -age as age from dataset order by dataset.age
select name from dataset order by age desc, row_no limit 3 offset 2
select age + 1 as a, a * 2 as b from dataset order by row_no
select qty as age, age + 1 from dataset order by row_no
select distinct active from dataset order by active desc
select distinct country, active from dataset order by upper(country), 1, 2
select distinct d.country from dataset d order by d.country
select count(*) from (select distinct * from (select * except (attrs) from dataset))
select count(*) from (select * from dataset limit 7)
select count(*) from (select * from dataset limit all) -- refused
select address.* from dataset order by row_no
select d.address.geo.* from dataset d order by row_no
select v.* from values (1, 'a'), (2.5, null) as v(x, y) order by x
select col1 from values 1, 2, 3 order by 1
values (1, 2)
select sum(id) from range(1, 10, 2)
select 1 + 1
select (select max(age) from dataset) - (select min(age) from dataset)
select cast((select max(score) from dataset where score < 1e9) as string)
select (select count(*) from dataset b where b.country = a.country) from dataset a order by row_no
select (select max(b.age) from dataset b where b.row_no < a.row_no) from dataset a order by row_no
select (select age from dataset)
select count(*) from dataset a where exists (select 1 from dataset b where b._id = a._id and b.row_no <> a.row_no)
select count(*) from dataset a where not exists (select * from dataset where qty = a.age)
select count(*) from dataset where int_text in (select qty from dataset)
select count(*) from dataset where qty in (select int_text from dataset)
select count(*) from dataset where amount in (select score from dataset)
select age in (select qty from dataset) from dataset order by row_no
select count(*) from dataset where age not in (select qty from dataset where qty is not null)
select count(*) from dataset where age not in (select qty from dataset where false)
select count(*) from dataset where (country, qty) in (select country, max(qty) from dataset group by 1)
select count(*) from dataset where (country, qty) not in (select country, max(qty) from dataset group by 1)
select count(*) from dataset a join dataset b on a.int_text = b.qty
select count(*) from dataset a join dataset b on a.country <=> b.country
select count(*) from dataset a join dataset b on a.score = b.score
select count(*), count(a.age), count(b.age) from dataset a full outer join dataset b on a.age = b.qty
select count(*) from dataset a right join dataset b on a.age = b.qty and a.active
select count(*) from dataset a left semi join dataset b on a.qty = b.row_no
select count(*) from dataset a anti join dataset b using (age)
select count(*) from dataset a cross join dataset b
select count(*) from dataset a join dataset b
select count(*) from dataset a, dataset b where a.age < b.age
select count(*) from dataset a, dataset b left join dataset c on b.age = c.qty
select count(*) from dataset a left join (dataset b join dataset c on b.age = c.qty) on a.age = b.age
select count(*) from dataset a inner join dataset b on a.age = b.age left join dataset c on c.qty = b.age
select * from (select qty k, age from dataset) a full join (select row_no k, name from dataset) b using (k) order by 1, 2, 3
select k, a.k, b.k from (select qty k from dataset) a right join (select row_no k from dataset) b using (k) order by 1
select * from (select row_no, age from dataset) natural join (select name, row_no from dataset) order by 1
select age from dataset a join dataset b on a.row_no = b.row_no
select /*+ broadcast(b) */ count(*) from dataset a join dataset b using (_id, country)
select age from dataset union select name from dataset order by 1
select age from dataset union all select amount from dataset order by age desc limit 5
select qty from dataset intersect select age from dataset order by 1
select qty from dataset intersect all select qty from dataset where active order by 1
select qty from dataset except all select row_no from dataset order by 1
select qty from dataset minus select row_no from dataset order by 1
select 1 union select 2 intersect select 3 order by 1
select 1 a union all select 1 union select 2.5 union all select '1' order by 1
select 1 a union all select 2.5 union all select 'x' order by 1
(select age from dataset order by age desc limit 2) union all (select 0) order by 1
with a as (select age from dataset), b(x) as (select age + 1 from a) select sum(x) from b join a on x = age
with dataset as (select age from dataset where active) select count(*) from dataset
with a as (select 1 x) select (with a as (select 2 x) select x from a) + x from a
with recursive r(n) as (select 1 union all select n + 1 from r where n < 3) select sum(n) from r -- refused
select row_no, t from dataset lateral view outer explode(tags) x as t order by 1, 2
select x.col from dataset lateral view explode(tags) x order by 1
select count(*) from dataset lateral view explode(tags) a as t lateral view explode(friends) b as f where f.id > 0
select row_no, pos, key, value from dataset lateral view posexplode_outer(attrs) x order by 1, 2
select row_no, i, who from dataset lateral view inline_outer(friends) x as i, who order by 1, 2, 3
select row_no, posexplode(tags) as (p, t) from dataset order by 1, 2
select row_no, explode(attrs) from dataset order by 1, 2
select explode(split(notes, ',')) w from dataset order by w
select distinct explode(tags) t from dataset order by t
select explode(collect_set(country)) c from dataset order by c
select count(*) from dataset, lateral explode(tags) x(t) where t = 'a'
select sum(col) from explode(array(1, 2))
select stack(2, age, name, qty, country) as (a, b) from dataset order by 1, 2
select json_tuple(payload, 'type', 'n') as (a, b) from dataset order by 1, 2
select t, count(*) from dataset lateral view explode(tags) x as t group by t having count(*) > 1 order by 1
select sum(qty) over w from dataset window w as (order by row_no) order by row_no
select country, rank() over (order by count(*) desc) from dataset group by country order by 1
select sum(count(*)) over () from dataset group by active
select row_no from dataset qualify row_number() over (partition by country order by row_no) = 1 order by 1
select first(age) from (select age from dataset order by age desc) -- refused
select age from (select age from dataset order by age desc) limit 1 -- refused
select count(*) from dataset tablesample (50 percent) -- refused
select * from (select active, qty from dataset) pivot (sum(qty) for active in (true, false)) -- refused
select count(*) from dataset where age > all (select qty from dataset)
select count(*) from dataset; 
select count(*) /* all */ from dataset -- of them
select `count(1)` from (select count(*) from dataset)
select max(`a.b`) from (select age as `a.b` from dataset)
select count(*) from dataset where 1
select count(*) from dataset where flag_text
select count(d.*) from dataset d
select sum(date) from (select age date, qty timestamp, name string, 1 interval from dataset)
-- from dataset order by row_no
age not in (select qty from dataset)
not (age in (select qty from dataset) or active)
(age in (select qty from dataset)) is null
if(not (age not in (select qty from dataset)), 1, 0)
if(age in (select qty from dataset), 1, 0) = 0 and not (qty in (select age from dataset where age > 0)) -- refused
(age in (select qty from dataset)) = false -- refused
(country, qty) not in (select country, max(qty) from dataset group by 1)
age = qty is null
age < qty = active
active = age < qty
not age = 34 and active or qty = 1
age between 1 and 40 and active
active = age in (34, 27)
age + 1 between qty * 2 and 40
qty & 1 = 1
- qty * - 2 % 3
1 || 2 * 3
qty - 1 - 2 div 2
name like 'A' || '%'
-2 ^ 3
select count_if(age not in (select qty from dataset where qty is not null)), count_if(age in (select qty from dataset)) from dataset
select count(*) from dataset where (age in (select qty from dataset)) is null
select count(*) from dataset where case when age not in (select qty from dataset) then false else true end
select country from dataset group by 1 having max(age) not in (select qty from dataset where qty > 0) order by 1
select _id, first(name), any_value(country), last(age, true) from dataset where row_no < 20 group by _id order by 1
select country, max_by(name, row_no), min_by(age, row_no) from dataset group by 1 order by 1
select max_by(name, row_no) over (partition by country) from dataset order by row_no
select country, mode(country) from dataset group by 1 order by 1
select sort_array(array_except(collect_list(country), array('US'))), size(filter(collect_set(age), a -> a > 30)) from dataset
select size(c), array_max(transform(c, x -> x + 1)) from (select collect_list(age) c from dataset)
select c[0] from (select collect_list(age) c from dataset) -- refused
select count(*) from dataset where false group by grouping sets (())
